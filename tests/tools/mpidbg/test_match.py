"""Type maps and matching, from processes and from saved JSON."""

import json
from pathlib import Path

import pytest

from programs import from_saved, mpidbg, zoo


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    with zoo("init", "huge", "wait", cwd=tmp_path_factory.mktemp("huge")) as pid:
        yield ["--pid", pid]


def test_a_map_has_gaps_and_overlaps(odd):
    lines = mpidbg("type", "negative extent", "--map", "--count", 2, *odd).stdout.splitlines()
    # Four bytes at each of 0, -9 and -18, and then all of them 9 further on.
    assert lines[-9].startswith("count 2: 24 elements, 24 bytes, from byte -18 up to 13; overlaps")
    assert [" ".join(line.split()) for line in lines[-7:]] == [
        "-18 -14 4 data", "-14 -9 5 gap", "-9 -5 4 overlap, 2 times", "-5 0 5 gap",
        "0 4 4 overlap, 2 times", "4 9 5 gap", "9 13 4 data"]
    assert mpidbg("type", "zero count", "--map", *odd).stdout.endswith("0 bytes; no overlap\n")


def test_a_map_of_a_billion_ranges_shows_the_first(huge):
    assert mpidbg("type", "every other", "--map", *huge).stdout.endswith(
        "… and more, from byte 800 on\n")
    shown = json.loads(mpidbg("type", "every other", "--map", "--max-ranges=2", "--json",
                              *huge).stdout)["map"]
    assert (shown["elements"], shown["complete"], shown["overlaps"]) == (10**9, False, False)
    assert shown["ranges"] == [{"start": 0, "end": 8, "times": 1},
                               {"start": 8, "end": 16, "times": 0}]


@pytest.mark.parametrize("sides, status, words", [
    ([1, "cube", 10**9, "MPI_DOUBLE"], 0, "match: the send fits the receive exactly"),
    ([3, "MPI_DOUBLE", 1, "cube"], 0, "the send fills 3 of the receive's 1000000000 elements"),
    ([1, "cube", 3, "MPI_DOUBLE"], 1, "truncated: the receive has room for 3 of the send's"),
    ([10**9, "MPI_DOUBLE", 1, "one float"], 1,
     "element 999999999: MPI_DOUBLE at byte 7999999992 is received as MPI_FLOAT"),
    ([1, "cube", 1, "last twice"], 1, "the receive writes byte 15999999968 twice"),
    ([1, "last twice", 1, "cube"], 0, "exactly"),
    ([24, "MPI_PACKED", 2, "MPI_DOUBLE_INT"], 0, "only the sizes were compared"),
])
def test_each_verdict_live_and_saved(huge, sides, status, words):
    assert words in mpidbg("match", *sides, *huge, status=status).stdout
    as_json = json.loads(mpidbg("match", *sides, *huge, "--json", status=status).stdout)
    assert as_json["fits"] == (status == 0)
    Path("saved").write_text(mpidbg("types", "--json", *huge).stdout)
    assert words in from_saved(*sides, "--saved", "saved", status=status).stdout


def test_saved_random_types_have_the_maps_of_live_ones():
    with zoo("init", "packed", 3, 50, "wait") as pid:
        Path("all").write_text(mpidbg("types", "--json", "--pid", pid).stdout)
        for type_ in json.loads(Path("all").read_text()):
            handle = type_["handle"]
            Path("one").write_text(mpidbg("type", handle, "--json", "--pid", pid).stdout)
            for saved in "all", "one":
                result = mpidbg("match", 2, handle, "--pid", pid, 2, handle, "--saved", saved,
                                "--json", status=None)
                if "built with Jansson" in result.stderr:
                    pytest.skip("needs Jansson")
                match = json.loads(result.stdout)
                assert match["verdict"] == "exact"
                assert match["send"] == {**match["receive"], "rank": 0}


def test_a_renamed_predefined_part_is_saved_with_its_standard_name(odd):
    Path("saved").write_text(mpidbg("types", "--json", *odd).stdout)
    (reals,) = [type_["handle"] for type_ in json.loads(Path("saved").read_text())
                if type_["name"] == "2024"]
    assert "exactly" in from_saved(1, reals, 4, "MPI_REAL", "--saved", "saved").stdout


def test_a_saved_file_says_which_namesake_it_took_as_a_process_does(odd):
    Path("saved").write_text(mpidbg("types", "--json", *odd).stdout)
    sides = [0, "namesake", 1, "MPI_INT"]
    note = mpidbg("match", *sides, *odd).stderr
    assert "more of that name" in note and from_saved(*sides, "--saved", "saved").stderr == note


def test_the_standards_names_may_be_typed_in_any_case(odd):
    assert "MPI_COMM_WORLD" in mpidbg("comm", "mpi_comm_world", *odd).stdout
    assert '"mpi_nobody"' in mpidbg("type", "mpi_nobody", *odd, status=1).stderr
    Path("saved").write_text("[]")
    assert "exactly" in from_saved(2, "mpi_integer", *odd, 1, "Mpi_2Integer", "--saved",
                                   "saved").stdout
