"""pmmpi-report's tables as numpy arrays, for a notebook."""

import warnings
from typing import Dict, Iterable, List, Optional

import numpy as np
from numpy.typing import NDArray

from hpcprobes.pmmpi.analysis.footprint import Factors
from hpcprobes.pmmpi.log import Name
from hpcprobes.pmmpi.reading import read_logs, read_runs
from hpcprobes.pmmpi.views import export
from hpcprobes.pmmpi.views.forms import EnergyReport
from hpcprobes.pmmpi.views.side_by_side import ComparisonReport
from hpcprobes.reporting.arrays import structured

_TABLE_OF_KIND = {"job": "runs", "barriers": "barriers", "node": "nodes",
                  "accelerator": "accelerators", "step": "steps", "substep": "substeps",
                  "phase": "phases"}


def _warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, stacklevel=3)


def load(log: Name, run: Optional[int] = None, pue: Optional[float] = None,
         co2: Optional[float] = None, price: Optional[float] = None) -> Dict[str, NDArray[np.void]]:
    """Structured arrays with the columns of --csv, one for each kind of row, and the timeline. The
    arguments are pmmpi-report's, and so are the warnings. Raises OSError or LogError."""
    factors = Factors(pue, co2, price)
    runs, about_log = read_runs(log, run, with_timeline=True)
    _warn(EnergyReport(str(log), runs, about_log, factors).warnings("csv"))
    rows: Dict[str, List[export.Item]] = {name: [] for name in _TABLE_OF_KIND.values()}
    for totals in runs:
        for values in export.as_rows(totals, factors):
            row = dict(zip(export.CSV_HEADINGS, values))
            rows[_TABLE_OF_KIND[str(row.pop("kind"))]].append(row)
    rows["timeline"] = [span for totals in runs for span in export.timeline_spans(totals)]
    return {name: structured(its) for name, its in rows.items()}


def load_comparison(*logs: Name, run: Optional[int] = None, pue: Optional[float] = None,
                    co2: Optional[float] = None, price: Optional[float] = None) -> NDArray[np.void]:
    """The table of pmmpi-report --compare --csv."""
    report = ComparisonReport(*read_logs(logs, run, with_timeline=False), Factors(pue, co2, price))
    _warn(report.warnings("csv"))
    return structured(report.items())
