"""hpcprobes.roofline.region in Python programs, against formulas."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import build
from profiles import answer
from tables import four_cores

ORDER = 400
DGEMM = 2 * ORDER**3
PROGRAM = f"""
import numpy
from hpcprobes.roofline import region

a = numpy.ones(({ORDER}, {ORDER}))

@region("product")
def product():
    return a @ a

try:
    with region("all"):
        print(product()[0, 0] + product()[0, 0])
        raise KeyError
except KeyError:
    print("libgomp" in open("/proc/self/maps").read())
"""


@pytest.fixture(autouse=True)
def package(monkeypatch):
    for sanitizer in "address", "thread":
        build.skip_under_sanitizer(sanitizer, "Python can't load its runtime")
    monkeypatch.setenv("PYTHONPATH", str(build.SOURCE / "tools/python"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def python(code, **settings):
    """It finds the library as a package from pip does, by way of PATH."""
    return build.run(sys.executable, "-c", code, env={"PATH": str(build.ROOT / "bin"), **settings})


def regions_alone():
    return {each["name"]: each for each in answer(*Path().glob("roofline-*.txt"))["regions"]}


def assert_products(regions):
    if regions["all"]["source"] in ("APP", "PAPI"):
        pytest.skip("needs the exact counter, and no PMU")
    assert {name: (each["calls"], each["source"]) for name, each in regions.items()} == {
        "product": (2, "EXACT"), "all": (1, "EXACT")}
    for each in regions.values():
        assert each["flops"] == pytest.approx(2 * DGEMM, 0.01)


def test_a_product_is_counted_alone_and_the_program_is_as_it_was():
    result = python(PROGRAM, OMP_NUM_THREADS="2")
    assert_products(regions_alone())
    unmarked = PROGRAM.replace("hpcprobes.roofline import", "contextlib import nullcontext as")
    plain = python(unmarked.replace('@region("product")', ""))
    assert (result.stdout, result.stderr) == (plain.stdout, "")


def test_under_roofline_run_the_threads_of_the_blas_count_too():
    result = build.run(build.program("roofline-run"), "--json", "--two-pass", "--traffic", "off",
                       "--roofs", four_cores(), sys.executable, "-c", PROGRAM,
                       env={"OPENBLAS_NUM_THREADS": "2"})
    found = json.loads(result.stdout)
    regions = {each["name"]: each for each in found["regions"]}
    assert_products(regions)
    assert regions["all"]["threads"] <= 2 and not found["functions"]
    assert "roofline: " not in result.stderr and not list(Path().glob("roofline-*"))


def test_children_and_threads_have_regions_with_any_name():
    Path("work.py").write_text("""if True:
        import multiprocessing, threading
        from hpcprobes.roofline import region

        @region("a\\0\\udcff\\n\\u00e9", flops=1e3, bytes=2**40)
        def work():
            pass

        if __name__ == "__main__":
            work()
            for kind in (threading.Thread, *(multiprocessing.get_context(method).Process
                                             for method in ("fork", "spawn"))):
                worker = kind(target=work)
                worker.start()
                worker.join()""")
    result = build.run(sys.executable, "work.py",
                       env={"PATH": str(build.ROOT / "bin"), "ROOFLINE_COUNTERS": "manual"})
    assert result.stderr == ""
    assert [(name, each["flops"], each["bytes"]) for name, each in regions_alone().items()] == [
        ("a\\x00\\udcff\\x0a\u00e9", 4000, 4 * 2**40)]


def test_without_the_library_the_program_runs_and_one_line_says_so():
    Path("bin").mkdir()
    Path("lib").mkdir()
    shutil.copy(build.program("roofline-record"), "bin")
    Path("lib/libroofline.so.0").write_text("not a library")
    result = python(PROGRAM, PATH=os.path.abspath("bin"))
    assert result.stdout.startswith(f"{2.0 * ORDER}\n") and not list(Path().glob("roofline-*"))
    assert result.stderr.count("\n") == 1 and "lib/libroofline.so.0" in result.stderr


def test_importing_loads_nothing_slow():
    loaded = python("import sys, hpcprobes.roofline; print(*sys.modules)").stdout.split()
    assert not {"numpy", "ctypes", "shutil"} & set(loaded)


@pytest.mark.parametrize("arguments, error", [
    ([b"name"], TypeError), (["r", -1], ValueError), (["r", 0, float("nan")], ValueError)])
def test_bad_arguments(arguments, error):
    from hpcprobes.roofline import region
    with pytest.raises(error, match="a region's"), region(*arguments):
        pass
