"""Pairs the regions, functions and loops of two runs."""

import os
from collections import defaultdict
from typing import (Callable, DefaultDict, Hashable, Iterator, List, NamedTuple, Optional, Sequence,
                    Tuple, Union)

from hpcprobes.roofline.analysis import Analysis
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.profile.code import FUNCTION, LOOP, Code
from hpcprobes.roofline.profile.findings import CodeFinding
from hpcprobes.roofline.regions.findings import Finding

REGION = "region"
# What it costs to leave a loop unpaired, in lines that it may have moved against its neighbours.
_FURTHEST_MOVE = 15
_MOST_ALIGNED = 200

AnyFinding = Union[Finding, CodeFinding]
_Pairs = List[Tuple[Optional[CodeFinding], Optional[CodeFinding]]]


class Change(NamedTuple):
    """One side is None for code that only the other run has."""

    kind: str
    name: str
    before: Optional[AnyFinding]
    after: Optional[AnyFinding]

    @property
    def speedup(self) -> Optional[float]:
        before, after = seconds_of(self.before), seconds_of(self.after)
        return before / after if before and after else None

    @property
    def seconds(self) -> float:
        return max(seconds_of(self.before) or 0.0, seconds_of(self.after) or 0.0)


class Comparison(NamedTuple):
    before: Analysis
    after: Analysis
    # Regions, then functions, then loops, each with the longest first.
    changes: List[Change]


def seconds_of(finding: Optional[AnyFinding]) -> Optional[float]:
    if isinstance(finding, CodeFinding):
        return finding.code.seconds
    return finding.region.seconds if finding else None


def _grouped(before: Sequence[CodeFinding], after: Sequence[CodeFinding],
             key: Callable[[Code], Hashable]) -> Iterator[List[List[CodeFinding]]]:
    groups: DefaultDict[Hashable, List[List[CodeFinding]]] = defaultdict(lambda: [[], []])
    for side, findings in enumerate((before, after)):
        for finding in findings:
            groups[key(finding.code)][side].append(finding)
    return iter(groups.values())


def _file_name(code: Code) -> str:
    return os.path.basename(code.file or "")


def _side_by_side(old: List[CodeFinding], new: List[CodeFinding]) -> _Pairs:
    return [(old[index] if index < len(old) else None, new[index] if index < len(new) else None)
            for index in range(max(len(old), len(new)))]


def _distance(old: Code, new: Code, shifts: Sequence[int]) -> float:
    if old.source and new.source and old.source[0].strip() == new.source[0].strip():
        return 0.01 * min(abs((new.line or 0) - (old.line or 0) - shifts[0]), 99)
    return 1.0 + min(abs((new.line or 0) - (old.line or 0) - shift) for shift in shifts)


def _aligned(old: List[CodeFinding], new: List[CodeFinding], shift: int) -> _Pairs:
    """The loops of one function, whose first line has moved by `shift`, paired in their order as
    diff pairs lines."""
    if not old or not new or not old[0].code.line or max(len(old), len(new)) > _MOST_ALIGNED:
        return _side_by_side(old, new)
    old, new = (sorted(side, key=lambda each: (each.code.line or 0, each.code.id))
                for side in (old, new))
    if len(old) == len(new):
        return _side_by_side(old, new)
    best: List[Tuple[float, _Pairs]] = [(_FURTHEST_MOVE * count, _side_by_side([], new[:count]))
                                        for count in range(len(new) + 1)]
    for first in old:
        above, best = best, [(best[0][0] + _FURTHEST_MOVE, [*best[0][1], (first, None)])]
        for index, second in enumerate(new):
            steps: List[Tuple[Tuple[float, _Pairs], float, _Pairs]] = [
                (above[index], _distance(first.code, second.code, (shift, 0)), [(first, second)]),
                (above[index + 1], _FURTHEST_MOVE, [(first, None)]),
                (best[index], _FURTHEST_MOVE, [(None, second)])]
            (cost, pairs), more, last = min(steps, key=lambda step: step[0][0] + step[1])
            best.append((cost + more, pairs + last))
    return best[-1][1]


def _changes(kind: str, pairs: _Pairs) -> List[Change]:
    return [Change(kind, named.code.title, old, new) for old, new in pairs
            if (named := new or old)]


def _code_changes(before: Analysis, after: Analysis) -> List[List[Change]]:
    """A program may be renamed between the runs, so modules only tell namesakes apart."""
    if not before.profile or not after.profile:
        return []
    functions: _Pairs = []
    for old, new in _grouped(before.profile.functions, after.profile.functions,
                             lambda code: code.function):
        for pair in [[old, new]] if len(old) == len(new) == 1 else _grouped(
                old, new, lambda code: (code.module, _file_name(code))):
            functions += _side_by_side(*pair)
    shifts = {new.code.function: (new.code.line or 0) - (old.code.line or 0)
              for old, new in functions if old and new}
    loops: _Pairs = []
    for old, new in _grouped(before.profile.loops, after.profile.loops, lambda code: code.function):
        files = [{_file_name(each.code) for each in side} for side in (old, new)]
        for pair in [[old, new]] if max(map(len, files)) == 1 else _grouped(old, new, _file_name):
            loops += _aligned(pair[0], pair[1], shifts.get((old or new)[0].code.function, 0))
    return [_changes(FUNCTION, functions), _changes(LOOP, loops)]


def compare(before: Analysis, after: Analysis) -> Comparison:
    """Raises TableError if the two have nothing in common."""
    if not (before.findings and after.findings or before.profile and after.profile):
        raise TableError("one run has only marked regions and the other only a profile, so "
                         "there is nothing to compare")
    old, new = ({finding.region.name: finding for finding in side.findings}
                for side in (before, after))
    regions = [Change(REGION, name, old.get(name), new.get(name)) for name in {**old, **new}]
    return Comparison(before, after, [
        change for changes in (regions, *_code_changes(before, after))
        for change in sorted(changes, key=lambda change: -change.seconds)])
