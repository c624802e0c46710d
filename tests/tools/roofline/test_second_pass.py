"""Two passes that did the same work, in the kinds of code that recording slows most."""

import pytest

from hpcprobes.roofline.second_pass import difference_in_time

NO_BRANCHES = {"branches": 0, "indirect_branches": 0, "masked_instructions": 0}
CASES = {
    "non-temporal triad": (939e6, 77e6, NO_BRANCHES, {
        "accesses": 50e6, "recorded_accesses": 50e6, "l3_fills": 537e6, "dram_write_backs": 268e6}),
    "Python's start": (503e6, 69e6, {**NO_BRANCHES, "branches": 25e6, "blocks": 100_000}, {
        "accesses": 30e6, "recorded_accesses": 30e6}),
}


def difference(first_ns, second_ns, mix, traffic):
    return difference_in_time({"compute_ns": first_ns}, {"compute_ns": second_ns}, True, mix,
                              traffic)


@pytest.mark.parametrize("case", CASES)
def test_slow_recording_is_not_taken_for_other_work(case):
    assert difference(*CASES[case]) is None


@pytest.mark.parametrize("case", CASES)
def test_a_second_pass_that_does_next_to_nothing_still_is(case):
    first_ns, _, mix, traffic = CASES[case]
    assert difference(10 * first_ns, 1e6, mix, traffic).is_certain
