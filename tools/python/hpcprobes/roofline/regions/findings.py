"""Each marked region with its verdict."""

from typing import Dict, Iterator, List, NamedTuple, Optional, Tuple

from hpcprobes.reporting.units import counted
from hpcprobes.roofline import waiting
from hpcprobes.roofline.limits.ceilings import Machine
from hpcprobes.roofline.limits.figures import Figures
from hpcprobes.roofline.limits.verdict import Assessment, Verdict, assess
from hpcprobes.roofline.regions import tree
from hpcprobes.roofline.regions.details import Details, Label
from hpcprobes.roofline.regions.measurement import Measurement
from hpcprobes.roofline.regions.merge import Region
from hpcprobes.roofline.second_pass import Difference, difference_in_time

# In seconds: a region's shares of waiting say little below this.
SHORTEST_SAMPLED = 0.016


class Finding(NamedTuple):
    region: Region
    figures: Figures
    assessment: Assessment
    # Without the regions inside it. None where the nesting is unknown.
    own_seconds: Optional[float] = None

    @property
    def timed_while_counting(self) -> bool:
        return self.figures.slowed

    @property
    def verdict(self) -> Optional[Verdict]:
        return self.assessment.verdict


def _difference(region: Region, label: Optional[Label], times: Measurement,
                clean: Optional[Region]) -> Optional[Difference]:
    if (not clean or clean.may_be_slowed
            or (clean.calls, clean.ranks) != (region.calls, region.ranks)
            or abs(clean.threads - region.threads) > 0.25 * region.threads):
        return Difference("the second differed in calls, ranks or threads, or was counting too")
    second = times.details.labels.get(region.name)
    if not (label and second and waiting.on_cpu(label.time) and waiting.on_cpu(second.time)):
        return None
    return difference_in_time(label.time, second.time, region.may_be_slowed, label.mix,
                              label.traffic)


def _warnings(differences: Dict[str, Difference]) -> Iterator[str]:
    """One for each kind, with its first region as the example."""
    for is_certain in True, False:
        names = [name for name, each in differences.items() if each.is_certain == is_certain]
        if names:
            yield differences[names[0]].warning(
                f" for {counted(len(names), 'region')}, such as \"{names[0]}\"")


def _figures(region: Region, label: Optional[Label], timed: Optional[Label], details: Details,
             slowed: bool) -> Figures:
    figures = Figures(region.seconds, region.flops, region.bytes, region.working_teams,
                      slowed=slowed)
    if label and tree.covers(region, label):
        figures = figures._replace(counts=label.mix, traffic=label.traffic, caches=details.caches)
    if timed and waiting.on_cpu(timed.time):
        figures = figures._replace(time=waiting.fractions(timed.time),
                                   page_faults=timed.time.get("page_faults"))
    return figures


def judge_regions(counts: Measurement, times: Optional[Measurement], machine: Optional[Machine],
                  ) -> Tuple[List[Finding], List[tree.Node], List[str]]:
    """With their tree, and warnings."""
    cleans = {region.name: region for region in times.regions} if times else {}
    findings = []
    retimed: Dict[str, Details] = {}
    differences: Dict[str, Difference] = {}
    for region in counts.regions:
        name, clean = region.name, cleans.get(region.name)
        timed = label = counts.details.labels.get(name)
        difference = _difference(region, label, times, clean) if times else None
        if difference:
            differences[name] = difference
        if times and clean and not (difference and difference.is_certain):
            retimed[name], timed = times.details, times.details.labels.get(name)
            region = region._replace(
                seconds=clean.seconds, teams=clean.teams, timed_work=clean.work,
                time_imbalance=clean.time_imbalance,
                outermost=(clean.outermost[0], *region.outermost[1:]))
        figures = _figures(region, label, timed, counts.details,
                           region.may_be_slowed and name not in retimed)
        # A few samples, or the translator's own page faults, would pass for waiting.
        judged = figures if region.seconds >= SHORTEST_SAMPLED else figures._replace(time=None)
        findings.append(Finding(region, figures, assess(judged, machine)))
    nodes = tree.build_tree([finding.region for finding in findings], counts.details, retimed)
    own: Dict[str, float] = {}
    for node in nodes:
        own[node.name] = own.get(node.name, 0.0) + node.own_seconds
    findings = [each._replace(own_seconds=own.get(each.region.name)) for each in findings]
    return findings, nodes, list(_warnings(differences))
