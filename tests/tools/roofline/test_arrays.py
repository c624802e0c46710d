"""The report's tables as numpy arrays."""

import numpy as np
import pytest

from hpcprobes.roofline.tables import load, load_comparison
from profiles import answer, nest
from tables import G, four_cores, row, table


def assert_same(array, records):
    assert len(array) == len(records) > 0
    for loaded, record in zip(array, records):
        for key, value in record.items():
            inner = value if isinstance(value, dict) else {None: value}
            for name, each in inner.items():
                if each is not None and key not in ("verdict", "locations"):
                    assert loaded[f"{key}_{name}" if name else key] == each


def test_each_list_of_the_json_is_an_array():
    samples = [nest(), table("t", row('a,"b', flops=2**62 + 1, size=G), row("idle"), rank=0)]
    arrays, printed = load(*samples, roofs=four_cores()), answer(*samples, roofs="roofs")
    lists = {key for key, value in printed.items() if isinstance(value, list)} - {"warnings"}
    assert arrays.keys() == lists | {"locations", "roofs"}
    for name in lists - {"region_tree"}:
        assert_same(arrays[name], printed[name])
    assert_same(arrays["locations"], [{"name": region["name"], **place} for region
                                      in printed["regions"] for place in region["locations"]])
    assert arrays["regions"]["flops"].tolist() == [2**62 + 1, 0]
    assert arrays["roofs"]["gflops"].max() == 480


def test_what_is_missing_is_nan_or_empty_and_warnings_are_pythons():
    table("t", row("huge", flops=2**63, size=G), row("idle"), rank=1, ranks=4)
    with pytest.warns(UserWarning, match="only 1 of a job's 4 ranks"):
        arrays = load("t", roofs=four_cores())
    huge, idle = arrays["regions"]
    assert huge["flops"] == 2.0**63 and huge["roof"] and len(arrays["loops"]) == 0
    assert np.isnan(idle["intensity"]) and idle["roof"] == ""


def test_a_comparison():
    changes = load_comparison(table("old", row("solve", 6 * G), row("dropped")),
                              table("new", row("solve", 2 * G)))
    assert changes["name"].tolist() == ["solve", "dropped"]
    np.testing.assert_array_equal(changes["speedup"], [3, np.nan])
