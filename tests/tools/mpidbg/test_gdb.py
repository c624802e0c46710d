"""The gdb extension, in a real gdb."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import build
from programs import (HALO, MPICC, MPIEXEC, compiled, mpidbg, tags_at_each_break, with_extension,
                      zoo, zoo_program)

sys.path.insert(0, str(build.SOURCE / "tools/gdb"))
from mpidbg_gdb.calls import CALLS  # noqa: E402

DEBUGGED = Path(__file__).with_name("debugged")


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("calls"), DEBUGGED / "calls.c", "-g")


def stops(program, *breaks):
    """The line that each stop of a whole run prints."""
    printed = "".join(with_extension(*[f"mpi break {words}" for words in breaks], "run",
                                     *["continue"] * 10, on=[program]))
    assert "exited normally" in printed and "can't tell" not in printed
    return re.findall(r"^MPI_\w+ \(.*\)$", printed, re.M)


def test_a_break_stops_at_exactly_those_sends(calls):
    tags = {f"mpi break {words}": expected for words, expected in [
        ("MPI_Send MPI_INTEGER", [2, 7]), ("MPI_Send pair", [3, 5]),
        ("-built-from MPI_Send MPI_INTEGER", [2, 3, 7]), ("-built-from PMPI_Send other", [4, 5]),
        ("MPI_Send MPI_INTEGER if $mpi_tag > 2", [7]), ("MPI_Send if $mpi_tag == 6", [6]),
        ('MPI_Recv,MPI_Se?d "other"', [4]), ("mpi_send mpi_long_long", [8]),
        ("MPI_Send nobody", [])]}
    assert tags_at_each_break(calls, *tags, "run") == tags


def test_collectives_with_ignored_arguments_and_arrays_of_types(calls):
    assert stops(calls, "MPI_Gather gathered", "MPI_Iallreduce,*alltoallw MPI_SHORT") == [
        "MPI_Gather (sendcount=0, sendtype=MPI_DATATYPE_NULL, recvcount=1, recvtype=gathered, "
        "root=0, comm=MPI_COMM_SELF)",
        "MPI_Iallreduce (count=3, datatype=MPI_SHORT, comm=MPI_COMM_WORLD)",
        "MPI_Alltoallw (comm=MPI_COMM_WORLD)", "MPI_Neighbor_alltoallw (comm=rank 0 of 1)"]


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -g", "-O0", "-O2 -s -rdynamic"])
def test_arguments_on_the_stack_however_the_mpi_was_built(flags, tmp_path):
    program = compiled(tmp_path, DEBUGGED / "debug_mpi.c", "-fno-inline", *flags.split())
    (line,) = stops(program, "MPI_Sendrecv MPI_FLOAT")
    assert re.search("sendtype=MPI_INT, .* sendtag=1, recvcount=2, recvtype=MPI_FLOAT, .* "
                     "recvtag=9, comm=MPI_COMM_SELF", line)


def test_calls_without_a_datatype_and_breaks_by_communicator(calls):
    assert stops(calls, "MPI_Type_commit gathered", "MPI_Finalize", "-comm=mpi_comm_self MPI_G*",
                 "-comm=ring MPI_*alltoallw") == [
        "MPI_Type_commit (datatype=gathered)",
        "MPI_Gather (sendcount=0, sendtype=MPI_DATATYPE_NULL, recvcount=1, recvtype=gathered, "
        "root=0, comm=MPI_COMM_SELF)", *["MPI_Neighbor_alltoallw (comm=rank 0 of 1)"] * 2,
        "MPI_Finalize ()"]


def test_many_breaks_take_one_line_and_a_name_that_was_never_met_is_said(calls):
    made, ran = with_extension("mpi break MPI_*send nobody", "run", on=[calls])
    assert re.fullmatch(r"Breakpoints 1-(\d+), on \1 calls.\n", made)
    assert ran.count("none of those calls had the datatype nobody") == 1


STRIDES = """#include <mpi.h>
int main(void)
{
    double u[16], in[16];
    int counts[] = {3}, places[] = {0};
    MPI_Datatype row;
    MPI_Request request;
    for (int i = 0; i < 16; i++)
        u[i] = i + 0.5;
    MPI_Init(0, 0);
    MPI_Type_vector(3, 1, 4, MPI_DOUBLE, &row);
    MPI_Type_commit(&row);
    MPI_Isend(u, 1, MPI_INT, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &request);
    MPI_Isend(u + 1, 1, row, MPI_PROC_NULL, 2, MPI_COMM_WORLD, &request);
    MPI_Recv(in, 1, row, MPI_PROC_NULL, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Gatherv(u, 1, row, in, counts, places, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Alltoallv(u, counts, places, MPI_DOUBLE, in, counts, places, MPI_INT64_T, MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""


def test_a_type_by_its_variable_with_its_data_and_its_peers_side(tmp_path):
    Path("strides.c").write_text(STRIDES)
    Path("peer.json").write_text("[]")
    printed = with_extension(
        "mpi break MPI_Isend row", "run", "mpi data", "print *(double *) $mpi_buf", "mpi match",
        "mpi match 2 MPI_DOUBLE", "mpi match -saved=peer.json 3 MPI_DOUBLE",
        'eval "mpi break MPI_Recv %lu", $mpi_datatype', "mpi break MPI_Gatherv,MPI_Alltoallv",
        "continue", "mpi match 2 MPI_DOUBLE", "continue", "mpi match", "continue", "mpi match",
        "mpi type row", on=[compiled(tmp_path, Path("strides.c").resolve(), "-g")])
    assert "tag=2" in printed[1] and printed[3] == "$1 = 1.5\n" and "one side" in printed[4]
    assert [line.split() for line in printed[2].splitlines()[1:]] == [
        [str(i), str(32 * i), "MPI_DOUBLE", str(1.5 + 4 * i)] for i in range(3)]
    assert "truncated" in printed[5] and "in peer.json" in printed[6] and "exactly" in printed[6]
    assert "tag=3" in printed[9] and "fills 2 of the receive's 3" in printed[10]
    assert printed[15].startswith("vector count 3")
    assert "exactly" in printed[12] and "received as MPI_INT64_T" in printed[14]


def test_data_has_a_block_for_each_peer(tmp_path):
    """The last rank of three is under gdb. Element i of its buffer holds i."""
    program = compiled(tmp_path, DEBUGGED / "blocks.c", "-g")
    expected = {
        "MPI_Alltoallv": {"rank 0": [8, 9], "rank 2": [2]},
        "MPI_Alltoallw": {"rank 0": [1], "rank 1": [10, 12], "rank 2": [5]},
        "MPI_Alltoall": {"rank 0": [0, 2], "rank 1": [3, 5], "rank 2": [6, 8]},
        "MPI_Scatterv": {"rank 0": [8, 9], "rank 2": [2]},
        "MPI_Reduce_scatter": {"rank 0": [0, 1], "rank 2": [2]},
        "MPI_Neighbor_alltoallw": {"neighbour 0": [7], "neighbour 1": [3, 5]},
        # It is not the root, so it shows what it receives into.
        "MPI_Scatter": {"": [20]},
        "MPI_Gatherv": {"": [0, 2]},
    }
    printed = with_extension(f"mpi break {','.join(expected)}", "run", "mpi data 2",
                             *["mpi data", "continue"] * len(expected), on=[program],
                             launch=[MPIEXEC, "-n", 2, program, ":", "-n", 1])
    assert printed[2].endswith("MPI_INT  9\n… and 1 more\n")
    for (call, blocks), text in zip(expected.items(), printed[3::2]):
        found, heading = {}, ""
        for line in text.splitlines()[1:]:
            if line.startswith("block of "):
                heading = line[len("block of "):-1]
            else:
                _, offset, _, value = line.split()
                found.setdefault(heading, []).append(int(value))
                assert int(offset) == 4 * int(value) or call == "MPI_Scatter"
        assert found == blocks, call


def test_the_table_of_calls_agrees_with_mpi_h():
    header = build.run(MPICC, "-E", "-include", "mpi.h", "-x", "c", "/dev/null").stdout
    declared = {name: [word.strip() for word in words.split(",")]
                for name, words in re.findall(r"\bint\s+(MPI_\w+)\s*\(([^)]*)\)", header)}
    known = set(declared) & set(CALLS)
    assert len(known) > 60 and ("MPI_Send_c" not in declared or known == set(CALLS))
    for name in known:
        call = CALLS[name]
        for endings, kind in [(("type", "types"), "MPI_Datatype"), (("comm",), "MPI_Comm")]:
            places = [i for i, word in enumerate(declared[name][:len(call.arguments)])
                      if kind in word]
            assert call.positions(*endings) == places, name
        assert not any("MPI_Datatype" in word for word in declared[name][len(call.arguments):])
        for i in call.positions("count"):
            assert declared[name][i].startswith("MPI_Count " if call.has_large_counts else "int ")
    communicates = [name for name, words in declared.items()
                    if re.search(r"void \*.*MPI_Datatype.*MPI_Comm ", " ".join(words), re.S)]
    assert {name for name in communicates if name not in CALLS} == set()


def test_a_break_outlasts_a_run_and_is_an_ordinary_breakpoint(calls):
    Path("script").write_text("commands\nprint $mpi_tag\nend\n")
    printed = with_extension("mpi break MPI_Send pair", "source script", "run", "run", "delete 1",
                             "continue", on=[calls])
    assert printed[2].endswith("$1 = 3\n") and printed[3].endswith("$2 = 3\n")
    assert "exited normally" in printed[5]


@pytest.mark.parametrize("words, then", [("if $mpi_tag == 3", "echo"), ("pair", "ignore 1 99")])
def test_calls_that_pass_leave_the_variables_of_the_last_stop(calls, words, then):
    printed = with_extension(f"mpi break MPI_Send {words}", "break call_collectives", "run", then,
                             "continue", "print $mpi_tag", on=[calls])
    assert "call_collectives" in printed[4] and printed[5] == "$1 = 3\n"


def test_a_variable_that_is_optimized_out_is_said_to_be(tmp_path):
    Path("lost.c").write_text("#include <mpi.h>\nint main(void) { MPI_Datatype lost; "
                              "MPI_Init(0, 0); MPI_Finalize(); return 0; }\n")
    program = compiled(tmp_path, Path("lost.c").resolve(), "-g", "-O2")
    printed = with_extension("start", "break PMPI_Finalize", "continue", "up", "mpi type lost",
                             on=[program])
    assert "lost is optimized out" in printed[4] and 'no datatype named "lost"' in printed[4]


def test_values_are_left_to_gdb_until_mpi_init(calls):
    printed = with_extension("start", "next", "output/r none", "output none", "mpi types", "next",
                             "output none", on=[calls])
    raw, before, types, _, after = printed[2:]
    assert before == raw and "MPI_Init" in types
    assert "<MPI_DATATYPE_NULL>" in after


def test_values_and_backtraces_show_names_live_and_in_a_core(calls):
    questions = ["backtrace", "frame function send_one", "print type", "mpi type type",
                 "frame function send_each_kind", "print other", "print pair", "up", "print none",
                 "print (MPI_Comm) 12345", "mpi types", "mpi comms"]
    live = with_extension("start", "mpi break MPI_Send pair", "continue",
                          "mpi break MPI_Send if $mpi_tag == 6", "delete 2", "continue",
                          "gcore core", *questions, on=[calls])[-len(questions):]
    shown = dict(zip(questions, live))
    assert re.search(r"send_one \(type=0x\w+ <contiguous of MPI_DOUBLE>, tag=6", shown["backtrace"])
    assert shown["mpi type type"].endswith("size 16  extent 16  committed\n└─ MPI_DOUBLE\n")
    assert "<other>" in shown["print other"] and "<MPI_DATATYPE_NULL>" in shown["print none"]
    assert "0x3039 <invalid>" in shown["print (MPI_Comm) 12345"]

    def unnumbered(texts):
        return [re.sub(r"^\$\d+", "", text) for text in texts]
    assert unnumbered(with_extension(*questions, on=[calls, "core"])) == unnumbered(live)


def test_functions_in_the_conditions_of_plain_breakpoints(calls):
    printed = with_extension('break send_one if $mpi_type_is(type, "other")', "run", "delete",
                             'break send_one if $mpi_type_built_from(type, "MPI_DOUBLE")',
                             "continue", 'print $mpi_type_is(42, "other")',
                             "print $mpi_type_is(type)", on=[calls])
    assert "tag=4" in printed[1] and "tag=6" in printed[4]
    assert printed[5].endswith("= 0\n") and "usage" in printed[6]


def test_gdb_shows_what_the_program_shows():
    questions = ["types", "comms", "comm grid", "type darray", "type MPI_SHORT_INT"]
    with zoo("init", "comms", "odd", "wait") as pid:
        expected = [mpidbg(*words.split(), "--pid", pid).stdout for words in questions]
        commands = [f"mpi {words}" for words in questions]
        assert with_extension(*commands, "gcore core", on=["-p", pid])[:-1] == expected
    assert with_extension(*commands, on=[zoo_program(), "core"]) == expected


def test_mistakes_get_a_sentence(calls):
    mistakes = {
        "mpi types": "no process or core", "mpi break MPI_Sned x": "MPI_Sned is no point-to-point",
        "mpi break": "Usage: mpi break", "mpi type": "Usage: mpi type", "mpi match": "Usage:",
        "mpi break MPI_Send MPI_INTEGR": "pending", "tbreak call_collectives": "",
        "run": "no predefined type MPI_INTEGR", "mpi type nobody": 'no datatype named "nobody"',
        "mpi type nobody->type": 'No symbol "nobody"', "mpi comm 12345": "not a communicator",
        "mpi match -1 MPI_INT 1 MPI_INT": "whole number", "kill": "", "mpi comms": "no process"}
    for (command, words), printed in zip(mistakes.items(), with_extension(*mistakes, on=[calls])):
        assert words in printed, command


def test_a_moved_install_in_an_ascii_locale_and_loaded_twice(tmp_path):
    for folder in "libmpidbg", "tools/gdb":
        build.run(build.CONFIG["cmake"], "--install", build.ROOT / folder, "--prefix", "old")
    script = Path(shutil.move("old", "new place")).resolve() / "share/mpidbg/mpidbg-gdb.py"
    printed = with_extension(f"source {script}", "mpi break MPI_Sendrecv", "run", "mpi type ghost",
                             on=[compiled(tmp_path, HALO)], script=script, locale="C")
    assert printed[0] == "" and "at 12  MPI_INT" in printed[3]
