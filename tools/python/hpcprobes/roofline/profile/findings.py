"""Each function and loop with its verdict."""

from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

from hpcprobes.reporting import progress
from hpcprobes.roofline import waiting
from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.limits.figures import Figures
from hpcprobes.roofline.limits.verdict import Assessment, assess
from hpcprobes.roofline.profile.code import LOOP, Code, Structure, find_code
from hpcprobes.roofline.profile.flow import build_flow
from hpcprobes.roofline.profile.functions import Functions
from hpcprobes.roofline.profile.merge import Profile
from hpcprobes.roofline.profile.nests import overlapped_loops
from hpcprobes.roofline.profile.overview import Overview, overview_of, warnings_of
from hpcprobes.roofline.profile.passes import compare_passes
from hpcprobes.roofline.profile.sums import BlockFigures
from hpcprobes.roofline.profile.symbols import SymbolStore
from hpcprobes.roofline.regions.merge import Team

# With fewer, a time may be a quarter off, and so would be any rate.
FEWEST_SAMPLES = 16


class ProfiledCode(NamedTuple):
    """The code of a profile, before there are roofs to judge it by."""

    structure: Structure
    overview: Overview
    # The run that counted, and the caches that it simulated.
    counted: Optional[Overview]
    caches: Sequence[int]
    # The times are those of the run that counted.
    slowed: bool
    warnings: List[str]

    def teams(self, code: Code) -> List[Tuple[Team, float]]:
        """Its threads are taken to be spread evenly over the hosts."""
        hosts = min(self.overview.hosts, code.own.threads)
        return [((("Machine:0", round(code.own.threads / hosts, 3)),), float(hosts))]


class CodeFinding(NamedTuple):
    code: Code
    # Of the processor time: its own, and with its inner loops and callees.
    share: float
    total_share: float
    # Its `seconds` are 0 where there are too few samples for a rate.
    figures: Figures
    assessment: Assessment
    # But for the traffic, the assessment is that of a nest of loops which overlap.
    is_judged_with_nest: bool = False

    @property
    def working_share(self) -> float:
        """Without the time in which MPI or OpenMP ran it."""
        return self.share * (self.figures.time_in("compute") + self.figures.time_in("kernel")
                             if self.figures.time else 1.0)


class ProfileFindings(NamedTuple):
    """The lists are by time, the longest first."""

    overview: Overview
    counted: Optional[Overview]
    slowed: bool
    functions: List[CodeFinding]
    loops: List[CodeFinding]
    # The loops, and what functions do outside them. Together they are all the code, once.
    hot_spots: List[CodeFinding]


def find_structure(profile: Profile, store: SymbolStore) -> Optional[ProfiledCode]:
    """None if the profile has no process."""
    counts, timed = profile.counts, profile.times or profile.counts
    if not timed:
        return None
    progress.step("finding functions and loops")
    warnings = []
    if counts and profile.times and (difference := compare_passes(counts, timed, profile.modules)):
        warnings.append(difference.warning())
        timed = counts if difference.is_certain else timed
    overview = overview_of(timed)
    counted_run = counts and (overview if timed is counts else overview_of(counts))
    flow = build_flow(counts, timed.samples.column("address"))
    structure = find_code(flow, Functions(flow, profile.modules, store),
                          BlockFigures(flow, counts and counts.traffic, timed, overview.threads))
    store.save()
    warnings += [*store.warnings, *warnings_of(timed, overview)]
    if counts and counted_run:
        warnings += warnings_of(counts, counted_run)
    caches = [each.caches for each in counts.processes if each.caches] if counts else []
    has_counts = bool(counts and len(counts.blocks.rows))
    return ProfiledCode(structure, overview, counted_run if has_counts else None,
                        caches[0] if caches else (), timed is counts and has_counts, warnings)


def _assessment(code: Code, figures: Figures, machine: Optional[Machine]) -> Assessment:
    assessment = assess(figures if figures.seconds else figures._replace(time=None), machine)
    if assessment.bound is None and code.own.counts is None:
        return assessment._replace(summary="", sentences="It wasn't counted, so only its time is "
                                   "known.")
    if not figures.seconds:
        return assessment._replace(summary="", sentences="It has too few samples of time for a "
                                   "rate or a verdict.")
    return assessment


def _with_its_nest(own: Assessment, nest: Code, whole: Assessment) -> Assessment:
    return whole._replace(traffic=own.traffic, sentences=(
        f"The processor overlaps it with the loop at {nest.place}, so the whole nest is judged as "
        f"one. {whole.sentences}"))


def judge_code(found: ProfiledCode, machine: Optional[Machine]) -> ProfileFindings:
    functions, loops, outside_loops = found.structure
    sampled = sum(code.ns for code in functions)
    whole = max(sampled + found.overview.time.get("unsampled_ns", 0), 1)
    mean_period = max(sampled / max(sum(code.own.samples for code in functions), 1), 1)
    judged: Dict[Tuple[str, int], CodeFinding] = {}
    nests = overlapped_loops(loops)

    def figures_of(code: Code) -> Figures:
        own = code.own
        # Samples are closer together at a thread's start, and many of those are worth few others.
        has_rate = min(own.samples, code.ns / mean_period) >= FEWEST_SAMPLES
        return Figures(
            code.seconds * has_rate, code.counted("flops") or 0, code.counted("bytes") or 0,
            found.teams(code), own.counts, own.traffic, found.caches,
            waiting.fractions(own.time), None, code.iterations, code.entries, found.slowed,
            code.module)

    def finding(code: Code) -> CodeFinding:
        figures = figures_of(code)
        assessment = _assessment(code, figures, machine)
        nest = nests.get(code.id) if code.kind == LOOP and figures.seconds else None
        if nest:
            assessment = _with_its_nest(assessment, nest, assess(figures_of(nest), machine))
        judged[code.kind, code.id] = CodeFinding(
            code, code.ns / whole, min((code.ns + code.added[2]) / whole, 1.0), figures,
            assessment, nest is not None)
        return judged[code.kind, code.id]

    def by_time(codes: Sequence[Code]) -> List[CodeFinding]:
        return sorted((judged.get((code.kind, code.id)) or finding(code) for code in codes),
                      key=lambda each: (-each.share, -each.figures.flops, -each.figures.bytes))

    hot_spots = sorted(by_time(loops + outside_loops), key=lambda each: -each.working_share)
    return ProfileFindings(found.overview, found.counted, found.slowed, by_time(functions),
                           by_time(loops), hot_spots)
