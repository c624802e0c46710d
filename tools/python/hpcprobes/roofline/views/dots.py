"""What the chart shows of a region, a function or a loop."""

from typing import Dict, List, NamedTuple, Optional

from hpcprobes.roofline.analysis import Analysis
from hpcprobes.roofline.compare import AnyFinding
from hpcprobes.roofline.limits.figures import SERVES
from hpcprobes.roofline.limits.utilisation import L1
from hpcprobes.roofline.profile.findings import CodeFinding
from hpcprobes.roofline.regions.findings import Finding
from hpcprobes.roofline.views import code_tables, messages, region_tables
from hpcprobes.roofline.views.labels import Point

MOST_OF_A_PROFILE = 20
_LEAST_SHARE = 0.01
_LONGEST_TITLE = 48


class Dot(NamedTuple):
    # What ties it to its rows on the page.
    key: str
    finding: AnyFinding
    # The same code before a change.
    earlier: Optional[AnyFinding] = None

    @property
    def points(self) -> Dict[str, Point]:
        """For each level, with the bytes that it served. L1's are those of the core."""
        figures, traffic = self.finding.figures, self.finding.assessment.traffic or {}
        sizes = [(L1, figures.bytes), *((level, traffic.get(level)) for level in SERVES)]
        return {level: (figures.flops / size, figures.gflops)
                for level, size in sizes if size and figures.gflops}

    @property
    def level(self) -> str:
        return self.finding.assessment.level if self.finding.assessment.level in self.points else L1

    @property
    def point(self) -> Optional[Point]:
        return self.points.get(self.level)

    @property
    def origin(self) -> Optional[Point]:
        """Where it was before the change."""
        return Dot(self.key, self.earlier).point if self.earlier else None

    @property
    def name(self) -> str:
        if isinstance(self.finding, CodeFinding):
            title = code_tables.short_title(self.finding.code, _LONGEST_TITLE)
            return title.replace(", loop at", ",")
        return messages.name_of(self.finding.region.name)


def team_of(finding: AnyFinding) -> str:
    ranks = finding.region.ranks if isinstance(finding, Finding) else 1
    return messages.team_of(round(finding.figures.threads, 2), ranks)


def dots_of(analysis: Analysis) -> List[Dot]:
    keys = region_tables.keys_of(analysis)
    spots = analysis.profile.hot_spots if analysis.profile else []
    return [*(Dot(keys[finding.region.name], finding) for finding in analysis.findings),
            *(Dot(code_tables.key_of(spot.code), spot) for spot in spots[:MOST_OF_A_PROFILE]
              if spot.working_share >= _LEAST_SHARE and not spot.is_judged_with_nest)]
