"""The mpidbg program, on running MPI programs and their cores."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

import build
from programs import mpidbg, take_core, zoo

PARTICLE = """\
particle  struct  size 252  extent 49016  committed
├─ 1 × at 0      halo  subarray sizes [10 20 30] subsizes [2 3 4] starts [1 2 3] order C
│                └─ MPI_DOUBLE
├─ 2 × at 48000  vector count 3 blocklength 2 stride -5
│                └─ MPI_INT
└─ 1 × at 49000  MPI_DOUBLE_INT
"""


@contextmanager
def particles(*command):
    """The program waits for longer than any run of the tests. UCX prints its warnings here too."""
    with build.started(*command, 1200) as process:
        yield int(next(line for line in process.stdout if " is process " in line).split()[-1])


@pytest.fixture(scope="module")
def rank():
    with particles(build.CONFIG["mpiexec"], "-n", 2, build.program("particles")) as pid:
        yield pid


def test_the_tree_of_a_running_rank_is_the_one_in_the_guide(rank):
    result = mpidbg("type", "particle", "--pid", rank)
    assert (result.stdout, result.stderr) == (PARTICLE, "")
    assert PARTICLE in (build.SOURCE / "docs/mpidbg.md").read_text(encoding="utf-8")


def test_a_core(rank):
    assert mpidbg("type", "particle", f"--core={take_core(rank)}").stdout == PARTICLE


def test_no_stop_says_so(rank):
    result = mpidbg("--no-stop", "--pid", rank, "type", "particle")
    assert result.stdout == PARTICLE and "without stopping" in result.stderr


def test_listed_handles_work_in_every_spelling(rank):
    lines = mpidbg("types", "--pid", rank).stdout.splitlines()
    assert sorted(line.split()[1] for line in lines) == ["halo", "particle", "vector"]
    handle = int(next(line for line in lines if "particle" in line).split()[0], 16)
    for spelling in hex(handle), handle, handle - 2**32, hex(2**64 + handle - 2**32):
        assert mpidbg("type", spelling, "--pid", rank).stdout == PARTICLE


def test_json_has_every_part(rank):
    root = json.loads(mpidbg("type", "particle", "--pid", rank, "--json").stdout)
    parts = {part["handle"]: part for part in root["parts"]}
    assert (root["size"], root["extent"], root["committed"]) == (252, 49016, True)
    assert root["arguments"]["displacements"] == [0, 48000, 49000]
    halo = parts[root["arguments"]["types"][0]["handle"]]
    assert halo["arguments"]["subsizes"] == [2, 3, 4] and halo["arguments"]["order"] == "C"
    assert parts[halo["arguments"]["oldtype"]["handle"]]["name"] == "MPI_DOUBLE"
    assert halo in json.loads(mpidbg("types", "--pid", rank, "--json").stdout)


def test_a_statically_linked_mpich_with_and_without_symbols():
    linked = build.run(build.CONFIG["mpicc"], build.SOURCE / "examples/mpidbg/particles.c", "-o",
                       "static", "-l:libmpich.a", "-Wl,--as-needed", "-lucp", "-lucs", "-lhwloc",
                       "-lm", "-Wl,--strip-debug", status=None)
    if linked.returncode != 0:
        pytest.skip("needs Debian's libmpich.a")
    build.run("strip", "static", "-o", "stripped")
    for program in "./static", "./stripped":
        with particles(program) as pid:
            assert "libmpich" not in Path(f"/proc/{pid}/maps").read_text()
            assert mpidbg("type", "particle", "--pid", pid).stdout == PARTICLE


@pytest.fixture
def shown(odd):
    return lambda *arguments: mpidbg(*arguments, *odd).stdout


def test_odd_types_read_well(shown):
    assert shown("type", "darray").startswith(
        "darray  darray size 4 rank 1 gsizes [8 6] distribs [block cyclic] dargs [default 2] "
        "psizes [2 2] order Fortran  size 64  extent 384")
    assert "f90_real precision 10 range undefined" in shown("type", "undefined range")
    assert "size 12  lb -12  extent 9  not committed" in shown("type", "negative extent")
    assert "42 45 … 99984 more]" in shown("type", "wide")
    assert shown("type", "MPI_SHORT_INT").endswith("└─ 1 × at 4  MPI_INT\n")


def test_output_grows_only_with_the_number_of_types(shown):
    deep = shown("type", "deep").splitlines()
    assert 5000 < len(deep) < 6000 and max(map(len, deep)) < 150
    assert deep[-1].endswith("└─ MPI_INT")
    assert len(shown("type", "doubling").splitlines()) < 100
    assert len(json.loads(shown("type", "deep", "--json"))["parts"]) == 5000


def test_names_stay_text(shown):
    listing = shown("types")
    assert 'é "q" \\ \\x0a\\x1b[2J\\xff\\xc2\\x9b  contiguous' in listing
    types = json.loads(shown("types", "--json"))
    assert len(types) == listing.count("\n")
    assert 'é "q" \\ \n\x1b[2J\xff\xc2\x9b' in [item["name"] for item in types]


def test_names_that_could_mislead(odd):
    assert "└─ predefined 0x4c00041c" in mpidbg("type", 2024, *odd).stdout
    assert "0x7e9 is not a datatype" in mpidbg("type", 2025, *odd, status=1).stderr
    result = mpidbg("type", "namesake", *odd)
    assert "count 6" in result.stdout and "2 more of that name" in result.stderr


def test_a_cycle_in_a_core_is_shown_where_it_is():
    with zoo("init", "make", "wait") as pid:
        (latest,) = json.loads(mpidbg("types", "--pid", pid, "--json").stdout)
        take_core(pid)
    # MPI_INT, its padding, and the vector's count, block length and stride.
    numbers = b"\3\0\0\0\2\0\0\0\7\0\0\0"
    pattern = re.escape((0x4c000405).to_bytes(4, "little")) + b"(?=.{12}%b)" % numbers
    itself = int(latest["handle"], 16).to_bytes(4, "little")
    Path("cycle").write_bytes(re.sub(pattern, lambda _: itself, Path("core").read_bytes(), 0, re.S))
    for form in [], ["--json"]:
        result = mpidbg("type", "latest", "--core", "cycle", *form, status=1)
        assert "contains itself" in result.stdout and "incomplete" in result.stderr


@pytest.mark.parametrize("commands, words", [
    (["wait"], "has not called MPI_Init yet"),
    (["init", "finalize", "wait"], "has called MPI_Finalize"),
    (["init", "wait"], 'no datatype named "halo"'),
])
def test_a_process_without_the_type_says_why(commands, words):
    with zoo(*commands) as pid:
        result = mpidbg("type", "halo", "--pid", pid, status=1)
    assert result.stdout == "" and words in result.stderr


def test_no_types_is_an_empty_list():
    with zoo("init", "wait") as pid:
        assert json.loads(mpidbg("types", "--pid", pid, "--json").stdout) == []
        assert "no derived datatypes" in mpidbg("types", "--pid", pid).stderr


def test_a_file_that_is_no_core():
    assert "is not a core file" in mpidbg("types", "--core", __file__, status=1).stderr


@pytest.mark.parametrize("arguments", [
    "types", "type --core c", "types x --core c", "comm --core c", "types --pid", "types --pid 1x",
    "types --pid=0", "types --pid 1,", "types --core c --no-stop", "types --saved s",
    "types --map --core c", "type x --count 2 --core c", "type x --map --count -1 --core c",
    "types --internal --core c", "match 1 a 1 --core c", "match a 1 b 1 --core c",
    "match 1 a 1 b --core c d e", "type x --map --max-ranges 1000001 --core c",
])
def test_bad_usage(arguments):
    assert "usage:" in mpidbg(*arguments.split(), status=2).stderr
