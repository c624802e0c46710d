"""Sentences for code whose traffic is unknown. None of them names a level of memory as a limit."""

from typing import Optional

from hpcprobes.reporting.units import percent, si
from hpcprobes.roofline.limits.advice import Words, times, title_of
from hpcprobes.roofline.limits.figures import Figures
from hpcprobes.roofline.limits.nearest_roof import ABOVE, AT, MEMORY, SCALAR, Roof, Verdict

# Under this share of a roof, the room that is left says nothing.
_FAR_BELOW = 0.01
_NEEDS_TRAFFIC = ("Which level of memory serves its bytes is unknown, and so is what limits it: "
                  "exact counts with --traffic sampled would tell.")


def rate_of(roof: Roof) -> str:
    return si(roof.rate * 1e9, "B/s" if roof.kind == MEMORY else "Flop/s")


def _unjudged(figures: Figures, has_roofs: bool) -> str:
    if not figures.flops and not figures.bytes:
        return "It has no flops and no bytes, so only its time is known."
    if not figures.seconds:
        return "It took no measurable time, so it has no rate."
    return ("There is no roof for its kind of work." if has_roofs
            else "Without roofs, what limits it is unknown.")


def _at_peak(verdict: Verdict, reached: str) -> str:
    roof = verdict.roof
    room = ("no room is left under that roof" if verdict.share >= 0.95
            else f"it could be up to {times(1 / verdict.share)} as fast under that roof")
    if not roof.only_for:
        return (f"Bound by the {title_of(roof)} peak: it reaches {reached}, so {room}. To go much "
                "faster it needs fewer flops or more cores.")
    way = ("Vector instructions would then lift that roof." if roof.only_for == SCALAR
           else "To go much faster it would then need fewer flops or more cores.")
    return (f"It is at the {title_of(roof)} peak, if it is {roof.only_for} code: it reaches "
            f"{reached}, so {room}. {way}")


def _sentences(figures: Figures, verdict: Verdict) -> str:
    roof = verdict.roof
    named = f"the {title_of(roof)} {'roof' if roof.kind == MEMORY else 'peak'}"
    about = "an estimated " if verdict.ceilings.estimated else ""
    reached = f"{percent(verdict.share)} of {about}{rate_of(roof)}"
    if verdict.position == ABOVE:
        return (f"Above every roof, at {reached} for {named}. Its counts are too high, more "
                "threads worked than its rows say, or the roofs are those of another machine or "
                "a busy one.")
    if verdict.share < _FAR_BELOW:
        return (f"It is far below every roof: it reaches {reached} for {named}. It may wait for "
                "other ranks or threads, for the system, or for latency.")
    if roof.kind == MEMORY:
        moved = si((figures.gbytes or 0) * 1e9, "B/s")
        return f"It loads and stores {moved}, which is {reached} for {named}. {_NEEDS_TRAFFIC}"
    if verdict.position == AT:
        return _at_peak(verdict, reached)
    return f"The next roof above it is {named}, and it reaches {reached}. {_NEEDS_TRAFFIC}"


def describe(figures: Figures, verdict: Optional[Verdict], has_roofs: bool) -> Words:
    if not verdict:
        return Words("", _unjudged(figures, has_roofs))
    return Words("unknown", _sentences(figures, verdict))
