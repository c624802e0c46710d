"""A report's tables as numpy's structured arrays."""

from typing import Any, Iterable, List, Mapping

import numpy as np
from numpy.typing import NDArray

from hpcprobes.reporting.tables import Value


def _column(values: List[Value]) -> NDArray[Any]:
    if any(isinstance(value, str) for value in values):
        return np.array(["" if value is None else value for value in values], str)
    if all(isinstance(value, bool) for value in values):
        return np.array(values, bool)
    is_whole = all(isinstance(value, int) and abs(value) < 2**63 for value in values)
    return np.array(values, np.int64 if is_whole else np.float64)


def structured(records: Iterable[Mapping[str, Value]]) -> NDArray[np.void]:
    """A field for each key. Missing text is empty. Any other missing value is NaN, and makes its
    field one of floats, as does a count of 2**63 or more."""
    rows = list(records)
    columns = {key: _column([row.get(key) for row in rows])
               for key in dict.fromkeys(key for row in rows for key in row)}
    array = np.empty(len(rows), [(key, column.dtype) for key, column in columns.items()])
    for key, column in columns.items():
        array[key] = column
    return array
