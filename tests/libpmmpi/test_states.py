"""Recovery in C and the reader in Python, on the same state files."""

import struct
from pathlib import Path

import pytest

from hpcprobes.pmmpi.log import LogError, read_log
from jobs import Node, complaints, run_job

HEAD = "pmmpi-state 1\nrun_start 1\nvalid 3\n"
JOURNALS = "journals 2\njournal 0 1\njournal 4 1\n"


def record(rank, step):
    return struct.pack("12d", rank, 10 + step, step, 1, *range(8))


EARLIER, MERGED = record(0, 9), record(0, 1) + record(4, 1)
FIRST, SECOND = record(0, 2), record(4, 2) + record(4, 3)

# The state, and the log that it makes of the files. None for one that is damaged.
STATES = {
    "plain": (HEAD + JOURNALS, EARLIER + MERGED + FIRST + SECOND),
    "leading zeros": (HEAD + "journals 02\njournal 00 01\njournal 04 1\n",
                      EARLIER + MERGED + FIRST + SECOND),
    "all merged": (HEAD + "journals 2\njournal 0 2\njournal 4 3\n", EARLIER + MERGED),
    "more merged than there is": (HEAD + "journals 2\njournal 0 70\njournal 4 1\n",
                                  EARLIER + MERGED + SECOND),
    "a missing journal": (HEAD + "journals 2\njournal 0 1\njournal 2147483647 0\n",
                          EARLIER + MERGED + FIRST),
    "a log that was cut": ("pmmpi-state 1\nrun_start 1\nvalid 8\n" + JOURNALS,
                           EARLIER + record(0, 1) + FIRST + record(4, 1) + SECOND),
    "ranks out of order": (HEAD + "journals 2\njournal 4 1\njournal 0 1\n", None),
    "a rank twice": (HEAD + "journals 2\njournal 4 1\njournal 4 1\n", None),
    "a rank too large": (HEAD + "journals 2\njournal 0 1\njournal 2147483648 0\n", None),
    "a negative rank": (HEAD + "journals 1\njournal -1 0\n", None),
    "no journals": (HEAD + "journals 0\n", None),
    "too few lines": (HEAD + "journals 3\njournal 0 1\njournal 4 1\n", None),
    "too many lines": (HEAD + "journals 1\njournal 0 1\njournal 4 1\n", None),
    "a line after the last": (HEAD + JOURNALS + "note\n", None),
    "a torn last line": (HEAD + JOURNALS[:-1], None),
    "twenty digits": (HEAD + f"journals 1\njournal 0 {'1' * 20}\n", None),
    "a run that starts too late": ("pmmpi-state 1\nrun_start 4\nvalid 3\n" + JOURNALS, None),
    "a later format": (HEAD.replace("state 1", "state 2") + JOURNALS, None),
    "empty": ("", None),
}


@pytest.mark.parametrize("state, expected", STATES.values(), ids=STATES)
def test_both_make_the_same_of_a_state(state, expected):
    Path("log").write_bytes(EARLIER + MERGED)
    Path("log.d").mkdir()
    Path("log.d/0.journal").write_bytes(record(0, 1) + FIRST)
    Path("log.d/4.journal").write_bytes(record(4, 1) + SECOND)
    Path("log.d/state").write_text(state)
    if expected:
        assert read_log("log").records.tobytes() == expected
    else:
        with pytest.raises(LogError, match="state is damaged"):
            read_log("log")

    said = " ".join(complaints(run_job([Node()], "init log")))
    assert ("state is damaged" in said) == (expected is None)
    # The new run has three records, which go to another file if the state is damaged.
    before_it = Path("log").read_bytes()[:-3 * 96 if expected else None]
    assert before_it == (expected or EARLIER + MERGED)
