"""Findings as the objects of the JSON and the rows of the CSV."""

from typing import Any, Dict, Iterator, List, Sequence

from hpcprobes.reporting.tables import Value
from hpcprobes.roofline.analysis import Analysis
from hpcprobes.roofline.compare import AnyFinding, Change
from hpcprobes.roofline.limits.figures import SERVES
from hpcprobes.roofline.limits.utilisation import COMPUTE, L1
from hpcprobes.roofline.profile.code import LOOP
from hpcprobes.roofline.profile.findings import CodeFinding
from hpcprobes.roofline.regions.findings import Finding
from hpcprobes.roofline.views import messages
from hpcprobes.roofline.waiting import KINDS

JSON_FORMAT = 1

Record = Dict[str, Any]

# In CSV, each of these objects has a column for each of its keys.
_OBJECTS = {"mix": ("vector", "double", "fma", "divide", "lanes"), "time": KINDS,
            "traffic": (*SERVES, "sampled_share"), "utilisation": (COMPUTE, L1, *SERVES)}
_COMPARED = ("seconds", "flops", "bytes", "gflops", "bound")
CHANGE_HEADINGS = ("kind", "name", "speedup",
                   *(f"{key}_{side}" for key in _COMPARED for side in ("before", "after")))


def _roof(finding: AnyFinding) -> Record:
    verdict = finding.assessment.verdict
    return {
        "roof": verdict and verdict.roof.name, "roof_kind": verdict and verdict.roof.kind,
        "roof_rate": verdict and verdict.roof.rate,
        "roof_estimated": verdict and verdict.ceilings.estimated,
        "position": verdict and verdict.position, "share": verdict and verdict.share,
        "share_of_limit": verdict and verdict.share_of_limit,
    }


def _limits(finding: AnyFinding) -> Record:
    figures, assessment = finding.figures, finding.assessment
    return {**_roof(finding), "bound": assessment.bound, "mix": messages.mix_of(figures),
            "time": figures.time, "traffic": assessment.traffic,
            "utilisation": assessment.utilisation}


def _whole(threads: float) -> float:
    return int(threads) if threads % 1 == 0 else threads


def _region(finding: Finding) -> Record:
    region = finding.region
    return {
        "name": region.name, "calls": region.calls, "seconds": region.seconds,
        "flops": region.flops, "bytes": region.bytes,
        "gflops": region.gflops, "gbytes": region.gbytes, "intensity": region.intensity,
        "threads": _whole(region.threads), "ranks": region.ranks, "source": "+".join(region.types),
        "bytes_estimated": region.bytes_estimated,
        "timed_while_counting": finding.timed_while_counting,
        "time_imbalance": region.time_imbalance, "flops_imbalance": region.flops_imbalance,
        **_limits(finding), "page_faults": finding.figures.page_faults,
        "working_threads": _whole(region.working_threads or region.threads),
        "own_seconds": finding.own_seconds,
    }


def _code(finding: CodeFinding) -> Record:
    code, figures = finding.code, finding.figures
    flops, size = code.counted("flops"), code.counted("bytes")
    identity = {"function": code.function, "id": code.id, "parent": code.parent,
                "iterations": code.iterations} if code.kind == LOOP else {"name": code.function}
    is_counted = flops is not None and size is not None
    return {
        **identity, "module": code.module, "module_path": code.module_path, "offset": code.offset,
        "file": code.file, "line": code.line, "seconds": code.seconds,
        "share_of_time": finding.share, "total_share_of_time": finding.total_share,
        "samples": code.own.samples, "threads": code.own.threads, "flops": flops, "bytes": size,
        "total_flops": figures.flops + round(code.added[0]) if is_counted else None,
        "total_bytes": figures.bytes + round(code.added[1]) if is_counted else None,
        "gflops": figures.gflops if is_counted else None,
        "gbytes": figures.gbytes if is_counted else None,
        "intensity": figures.flops / size if size else None,
        "timed_while_counting": figures.slowed, **_limits(finding),
    }


def record_of(finding: AnyFinding) -> Record:
    return _region(finding) if isinstance(finding, Finding) else _code(finding)


def with_verdict(finding: AnyFinding) -> Record:
    return dict(record_of(finding), verdict=messages.sentences(finding))


def runs_of(analysis: Analysis) -> List[Record]:
    return [{"path": path, **run._asdict()} for path, run in analysis.runs]


def row_of(finding: AnyFinding) -> Record:
    """Its record, with no objects inside."""
    flat = {}
    for key, value in record_of(finding).items():
        flat.update({f"{key}_{inner}": (value or {}).get(inner) for inner in _OBJECTS[key]}
                    if key in _OBJECTS else {key: value})
    return flat


def row_of_change(change: Change) -> Record:
    sides = [record_of(side) if side else {} for side in (change.before, change.after)]
    return dict(zip(CHANGE_HEADINGS, [change.kind, change.name, change.speedup,
                                      *(side.get(key) for key in _COMPARED for side in sides)]))


def csv_rows(groups: Dict[str, Sequence[AnyFinding]], is_busy: bool) -> Iterator[List[Value]]:
    """One table for the kinds that `groups` names, with the columns of all."""
    def row(kind: str, finding: AnyFinding) -> Record:
        return {**row_of(finding), "kind": kind, "busy_machine": is_busy}

    headings = list({key: None for kind, findings in groups.items() for finding in findings[:1]
                     for key in row(kind, finding)})
    yield list(headings)
    for kind, findings in groups.items():
        yield from (list(map(row(kind, finding).get, headings)) for finding in findings)
