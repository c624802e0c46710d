"""roofline-report's tables as numpy arrays, for a notebook."""

import warnings
from typing import Dict, Optional, Sequence

import numpy as np
from numpy.typing import NDArray

from hpcprobes.reporting.arrays import structured
from hpcprobes.roofline.analysis import Analysis, analyse
from hpcprobes.roofline.compare import compare
from hpcprobes.roofline.inputs import PathName
from hpcprobes.roofline.views import records


def _analysis(samples: Sequence[PathName], roofs: Optional[PathName],
              times: Sequence[PathName] = ()) -> Analysis:
    analysis = analyse(samples, roofs, times)
    for warning in analysis.warnings:
        warnings.warn(warning, stacklevel=3)
    return analysis


def load(*samples: PathName, roofs: Optional[PathName] = None,
         times: Sequence[PathName] = ()) -> Dict[str, NDArray[np.void]]:
    """Structured arrays, by the names that the JSON gives them. The arguments are
    roofline-report's, and so are the warnings. Raises OSError or TableError."""
    analysis = _analysis(samples, roofs, times)
    profile = analysis.profile
    return {
        "regions": structured(map(records.row_of, analysis.findings)),
        "locations": structured({"name": finding.region.name, **place._asdict()}
                                for finding in analysis.findings
                                for place in finding.region.places),
        "region_tree": structured(node._asdict() for node in analysis.tree),
        "functions": structured(map(records.row_of, profile.functions if profile else ())),
        "loops": structured(map(records.row_of, profile.loops if profile else ())),
        "runs": structured(records.runs_of(analysis)),
        "roofs": structured([]) if analysis.roofs is None else analysis.roofs,
    }


def load_comparison(before: PathName, after: PathName,
                    roofs: Optional[PathName] = None) -> NDArray[np.void]:
    """The table of roofline-report --compare --csv."""
    comparison = compare(_analysis([before], roofs), _analysis([after], roofs))
    return structured(map(records.row_of_change, comparison.changes))
