"""Merges during a run. They wait the longer the slower they are, so this runs alone."""

from jobs import labels, noted, run_job, two_nodes


def test_journals_are_merged_now_and_then():
    run_job(two_nodes(), "init log record-until-merged barrier die", status=None)
    assert len(noted("write_ordered")) == 2
    assert len(labels(rank=1)) > 100, "a merge waits until it is a small part of the run"
