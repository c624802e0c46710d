"""The verdict as sentences: what limits the code, and then what its own figures suggest."""

from itertools import islice
from typing import Iterable, Iterator, Mapping, NamedTuple, Optional

from hpcprobes.reporting.units import percent, si
from hpcprobes.roofline.limits import causes
from hpcprobes.roofline.limits.causes import times
from hpcprobes.roofline.limits.ceilings import Ceilings
from hpcprobes.roofline.limits.figures import Figures
from hpcprobes.roofline.limits.nearest_roof import MEMORY, Roof, Verdict
from hpcprobes.roofline.limits.stalls import open_causes
from hpcprobes.roofline.limits.utilisation import COMPUTE, L1

__all__ = ["SIMULATED", "Case", "Words", "bound", "implausible", "on_shared_cores", "times",
           "title_of", "too_little_sampled", "unbound", "waiting"]

SIMULATED = ("Traffic is simulated: a model of the caches, without prefetchers, was fed with the "
             "program's addresses.")

_ELSEWHERE = ("It is in a system library, so look at the code that calls it: call it less "
              "often, on less data, or in a vector form, such as libmvec has for libm.")
_MOST_CAUSES = 2
# Another limit that is this close to the first leaves nothing to gain from the first alone.
_CLOSE = 0.85
_OPERATIONS = {"ADD": "add", "MUL": "multiply", "FMA": "FMA", "MAD": "FMA + add", "DIV": "divide",
               "SQRT": "square root"}
_SORTS = {"": "", "SP": "single-precision ", "SCALAR": "scalar "}


class Case(NamedTuple):
    """Code whose traffic is known."""

    figures: Figures
    ceilings: Ceilings
    # The utilisations that are known and above 0, and the limit with the highest.
    shares: Mapping[str, float]
    limit: str
    verdict: Verdict


class Words(NamedTuple):
    summary: str
    sentences: str


def title_of(roof: Roof) -> str:
    """FMA_SP is "single-precision FMA"."""
    if roof.kind == MEMORY:
        return roof.name
    operation, _, sort = roof.name.partition("_")
    return _SORTS[sort] + _OPERATIONS[operation]


def _joined(figures: Figures, first: str, candidates: Iterable[Optional[str]], *last: str) -> str:
    if figures.is_in_system_library:
        candidates = [_ELSEWHERE]
    return " ".join([first, *islice(filter(None, candidates), _MOST_CAUSES), *filter(None, last)])


def _named(limit: str) -> str:
    return "arithmetic" if limit == COMPUTE else limit


def _of_roof(case: Case) -> str:
    about = "an estimate of " if case.ceilings.estimated else ""
    return f"{percent(case.verdict.share)} of {about}"


def _next_limit(case: Case) -> str:
    others = {limit: share for limit, share in case.shares.items() if limit != case.limit}
    limit = max(others, key=others.__getitem__, default=None)
    if not limit or others[limit] < 0.05:
        return ""
    if others[limit] >= _CLOSE * case.verdict.share:
        return f"It is nearly as limited by {_named(limit)}, at {percent(others[limit])}."
    return f"The next limit is {_named(limit)}, at {times(1 / others[limit])} its present speed."


def _is_the_divider(case: Case) -> bool:
    return case.verdict.roof.name.startswith(("DIV", "SQRT"))


def _remedies(case: Case) -> Iterator[Optional[str]]:
    """For code that its busiest limit holds back."""
    if case.limit == COMPUTE:
        find = causes.of_divider if _is_the_divider(case) else causes.of_arithmetic
        return find(case.figures, case.ceilings)
    if case.limit == L1:
        return causes.of_l1(case.figures, case.ceilings)
    return causes.of_bandwidth(case.figures, case.limit)


def _at_its_limit(case: Case) -> Words:
    figures, limit = case.figures, case.limit
    summary = f"{limit}, {percent(case.verdict.share)}"
    if limit == COMPUTE and _is_the_divider(case):
        return Words(f"{summary} of the divider",
                     f"Bound by the divider, which is busy for {_of_roof(case)}the time.")
    if limit == COMPUTE:
        is_scalar = case.verdict.roof.name.endswith("_SCALAR")
        peak = "the peak for scalar code" if is_scalar else "the peak for its instructions"
        return Words(summary + f" of {peak}" * is_scalar, (
            f"Bound by arithmetic: its {si(figures.flops / figures.seconds, 'Flop/s')} is "
            f"{_of_roof(case)}{peak}."))
    if limit == L1:
        return Words(summary, (
            f"Bound by L1: it loads and stores {si(figures.bytes / figures.seconds, 'B/s')}, "
            f"which is {_of_roof(case)}what the core can do at that width."))
    return Words(summary, (
        f"Bound by {limit} bandwidth: its simulated traffic there is "
        f"{si(figures.served(limit) / figures.seconds, 'B/s')}, which is {_of_roof(case)}the "
        "roof."))


def bound(case: Case) -> Words:
    summary, first = _at_its_limit(case)
    return Words(summary, _joined(case.figures, first, _remedies(case), _next_limit(case)))


def on_shared_cores(case: Case) -> Words:
    name = _named(case.limit)
    first = (f"No roof is near, but {name} at {percent(case.verdict.share)} may be its limit all "
             f"the same: these cores averaged only {percent(case.ceilings.mean_speed)} of their "
             "best speed while the roofs were measured, as those of a shared host do.")
    return Words(f"none ({name}, on shared cores?)", _joined(case.figures, first, _remedies(case)))


def unbound(case: Case) -> Words:
    busiest = f"{_named(case.limit)} at {percent(case.verdict.share)}"
    found = list(open_causes(case.figures, case.ceilings, case.shares))
    hint = next((cause.name for cause in found), "")
    first = f"No roof limits it: the nearest is {busiest}."
    return Words(f"none ({hint or busiest})",
                 _joined(case.figures, first, (cause.sentence for cause in found)))


def implausible(case: Case) -> Words:
    doubted = "the roofs are" if case.limit in (COMPUTE, L1) else "the roofs or the model are"
    remedy = ("" if case.limit in (COMPUTE, L1)
              else " If the caches are not as hwloc shows them, set ROOFLINE_CACHES.")
    return Words("unknown", f"It would use {percent(case.verdict.share)} of what "
                 f"{_named(case.limit)} can do, so {doubted} off, and there is no verdict. Measure "
                 f"the roofs again on the same machine while it is idle.{remedy}")


def too_little_sampled(figures: Figures) -> Words:
    return Words("unknown", f"The simulation saw the code behind only "
                 f"{percent(figures.sampled_share)} of its accesses, which is too little for a "
                 "verdict. Run it for longer, or with --traffic full.")


def waiting(figures: Figures, wait: str) -> Words:
    share = figures.time_in(wait)
    place = {"mpi": "MPI", "openmp": "OpenMP", "kernel": "the kernel"}[wait]
    rest = 1 - figures.time_in("compute")
    gain = f"would speed it up by at most {times(1 / rest)}" if rest < 0.95 else "gain very little"
    first = f"It spends {percent(share)} of its time in {place}, so faster loops {gain}."
    return Words(f"{place.replace('the ', '')}, {percent(share)}",
                 f"{first} {causes.of_waiting(figures, wait)}")
