"""`match` on saved JSON, which needs no MPI."""

import json
from pathlib import Path

import pytest

from programs import from_saved


def test_a_file_in_the_first_format_is_read():
    saved = Path(__file__).with_name("particle_format_1.json")
    assert "element 24: MPI_INT at byte 48000" in from_saved(
        1, "particle", 32, "MPI_DOUBLE", "--saved", saved, status=1).stdout


SAVED = Path(__file__).with_name("particle_format_1.json").read_text()


@pytest.mark.parametrize("text", [
    "\ufeff" + SAVED, SAVED.replace("\n", "\r\n"), json.dumps(json.loads(SAVED), indent=2),
    "\n[node1:77] a warning\n[0]\n{\"other\": 1}\n" + SAVED + "job ended\n", "  " + SAVED,
    json.dumps(json.loads(SAVED, parse_int=float)),
], ids=["BOM", "CRLF", "indented", "among other output", "after spaces", "with points"])
def test_a_file_as_people_save_it(text):
    Path("saved").write_bytes(text.encode())
    assert "exactly" in from_saved(1, "halo", 24, "MPI_DOUBLE", "--saved", "saved").stdout


@pytest.mark.parametrize("text, words", [
    ("", "holds no JSON"), (SAVED[:-40], "cut short"), ("[]", "no such type"),
    ("[" * 100000, "cut short or damaged"), (" " * (65 << 20), "limit of 64 MiB"),
    (SAVED.replace('"format": 1', '"format": 2'), "a later mpidbg"),
    (SAVED.replace('"vector"', '"vortex"'), "no valid combiner"),
    (SAVED.replace("[2, 3, 4]", "[2, 3]"), "no valid subsizes"),
    (SAVED.replace("[2, 3, 4]", "[2, 3, 5]"), "add up to"),
    (SAVED.replace('"C"', '"Pascal"'), "nor a constant"),
    (SAVED.replace('"size": 252, ', ""), "no size"),
    (SAVED.replace("252", "NaN"), "cut short or damaged"),
], ids=range(12))
def test_a_bad_file_is_refused_with_the_cause(text, words):
    Path("saved").write_text(text)
    result = from_saved(1, "particle", 1, "MPI_INT", "--saved", "saved", status=1)
    assert result.stdout == "" and words in result.stderr
