"""Pending requests and unexpected messages, against what queues.c has posted and sent."""

import re
from collections import Counter
from pathlib import Path

import pytest

from jobs import (COMPLETE, INTERNAL, IS_DEBIANS, IS_OPEN_MPI, MATCHED, PERSISTENT, UNKNOWN,
                  UNMATCHED, calls_in, compiled, describe, look_until, stepped_job, take_core)

ANY, WORLD, LARGE = -1, "MPI_COMM_WORLD", 1 << 19
# More than MPICH's first block of requests, and than many of Open MPI's.
REPEATS = 1100
KEYS = ("kind", "comm", "peer", "tag", "bytes")

# In the order of MPI_Waitall's array.
RECEIVES = [("receive", "halo", 1, 11, 40), ("receive", "halo", ANY, 12, 48),
            ("receive", "other", 1, ANY, 56), ("receive", WORLD, 0, 13, 64),
            ("receive", "bridge", 0, 14, 72), ("receive", "halo", 1, 15, 80)]
SENDS = [("send", "halo", 1, 21, 24), ("send", "halo", 1, 22, 8 * LARGE),
         ("send", "bridge", 0, 23, 32), ("send", WORLD, 0, 24, 16)]
PENDING = [*RECEIVES, *SENDS, ("collective", "other", UNKNOWN, UNKNOWN, UNKNOWN),
           *[("receive", "halo", 1, 99, 8)] * REPEATS]
MESSAGES = [("halo", 1, 31, 40), ("halo", 1, 32, 0), ("halo", 1, 33, 8 * 4096),
            ("halo", 1, 34, 8 * LARGE), ("bridge", 0, 35, 24)]

NETWORK = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any",
           "MPIR_CVAR_NOLOCAL": "1"}


def is_in_waitall(seen):
    return [call["name"] for _, call in calls_in(seen)] == ["MPI_Waitall"] and \
        ("requests" in calls_in(seen)[0][1] or seen["limitation"])


def assert_nothing_wrong(request, truth):
    for key, value in zip(KEYS, truth):
        assert request[key] in (value, UNKNOWN, None, "other" if key == "kind" else None), truth


def check_waited_for(requests, are_listed):
    assert [bool(request["flags"] & COMPLETE) for request in requests] == \
        [False] * len(PENDING) + [True] * 2
    assert [i for i, request in enumerate(requests) if request["flags"] & PERSISTENT] == \
        [5, 9, len(PENDING)]
    assert len({request["completion"] for request in requests[:len(PENDING)]}) == len(PENDING)
    for request, truth in zip(requests, PENDING):
        assert_nothing_wrong(request, truth)
        assert not request["flags"] & (MATCHED | INTERNAL)
        if are_listed and truth[0] == "receive":
            assert request["flags"] & UNMATCHED
        # Only the shared memory of MPICH, which Debian's lacks, forgets where a send goes.
        if are_listed and (truth[0] != "send" or IS_DEBIANS):
            assert tuple(request[key] for key in KEYS[:4]) == truth[:4]


def check(seen, lists_sends):
    are_listed = not isinstance(seen["requests"], str)
    assert are_listed or (not IS_DEBIANS and "unavailable" in seen["requests"]), seen["requests"]
    if not seen["limitation"]:
        check_waited_for(calls_in(seen)[0][1]["requests"], are_listed)
    if not are_listed:
        assert IS_OPEN_MPI or re.search("this (Cray |Intel )?(MPI|MVAPICH)", seen["requests"])
        return
    listed = [request for request in seen["requests"] if not request["flags"] & INTERNAL]
    receives = Counter(tuple(request[key] for key in KEYS[:4]) for request in listed
                       if request["kind"] == "receive")
    truth = Counter(request[:4] for request in PENDING if request[0] == "receive")
    assert receives == truth
    assert not lists_sends or sum(request["kind"] == "send" for request in listed) == len(SENDS)
    if isinstance(seen["messages"], str):
        assert not IS_DEBIANS and "unavailable" in seen["messages"]
        return
    assert [tuple(message[key] for key in KEYS[1:]) for message in
            sorted(seen["messages"], key=lambda message: message["tag"])
            if not message["is_internal"]] == MESSAGES
    assert any(message["is_internal"] for message in seen["messages"])


@pytest.mark.parametrize("path", ["default", "network"])
def test_queues_hold_what_was_posted_and_sent(path):
    if path == "network" and not IS_OPEN_MPI and IS_DEBIANS:
        pytest.skip("Debian's MPICH has only the one path")
    with stepped_job(compiled("queues.c", "-O1"), REPEATS,
                     env=NETWORK if path == "network" else None) as steps:
        for step in steps:
            lists_sends = path == "default" or not IS_OPEN_MPI
            seen = look_until(step["pid"], is_in_waitall)
            check(seen, lists_sends)
            first, = describe(step["pid"], Path("fortran_handle").read_text())["requests"]
            assert seen["limitation"] or first == calls_in(seen)[0][1]["requests"][0]
            if path == "default":
                check(describe(take_core(step["pid"])), lists_sends)
                Path("core").unlink()
