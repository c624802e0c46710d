"""Each target on its seeds and on what once broke it, and then a short, seeded run of libFuzzer."""

from pathlib import Path

import pytest

import build
import corpora

RUNS = {"core": 10000, "counters": 10000, "memory": 10000, "recovery": 10000, "saved": 10000,
        "snapshot": 10000}
# A damaged file gets its answer within these.
LIMITS = ["-timeout=5", "-rss_limit_mb=2048"]

# What a target prints once it has read a seed to the end.
SIGNS = {"core": ["map of ", "members sum"], "memory": ["map of ", "members sum"],
         "counters": [" reads with status 0"], "recovery": ["the log has "],
         "saved": ["map of "], "snapshot": ["Deadlock: "]}
# Seeds of memory for other questions than those about types, by the end of their names.
OTHER_SIGNS = {"queues": ["request with 1, tag 11,", "message with 1, tag 31,"],
               "thread": ["call of MPI_", "from capture_own_thread"]}


def told(target, path):
    return build.run(build.program(f"fuzz_{target}"), path, env={"FUZZ_VERBOSE": "1"}).stdout


@pytest.mark.parametrize("target", corpora.SEEDS)
def test_each_seed_gets_past_every_check(target):
    seeds = corpora.write_seeds(target, Path("seeds"))
    assert seeds
    for seed in seeds:
        output = told(target, seed)
        signs = OTHER_SIGNS.get(seed.name.rpartition("-")[2], SIGNS[target])
        assert all(sign in output for sign in signs), f"{seed}:\n{output}"


@pytest.mark.parametrize("target, path", [(target, path) for target in corpora.SEEDS
                                          for path in corpora.findings(target)], ids=str)
def test_what_once_broke_a_target(target, path):
    build.run(build.program(f"fuzz_{target}"), path, timeout=30)


if "fuzzer" in build.CONFIG["sanitize"]:
    @pytest.mark.parametrize("target", corpora.SEEDS)
    def test_a_short_run(target):
        corpora.write_seeds(target, Path("seeds"))
        said = build.run(build.program(f"fuzz_{target}"), "-seed=1", f"-runs={RUNS[target]}",
                         "-close_fd_mask=2", *LIMITS, "seeds", timeout=900, errors="replace").stderr
        assert f"Done {RUNS[target]} runs" in said
