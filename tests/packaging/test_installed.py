"""The suite installed to a prefix, which is then moved to a path with a space in it."""

import importlib.util
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import build
from main_jobs import (EXAMPLES, assert_jacobi_uses_each_library, assert_main_jobs,
                       assert_python_marks_a_region, assert_reports, build_examples)
from projects import (LIBRARIES, assert_works, cmake, configure_and_build, need_programs, needed,
                      write_program, write_project)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    cmake("--install", build.ROOT, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def libdir(prefix):
    return prefix / build.CONFIG["libdir"]


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    return build_examples(prefix, [*LIBRARIES, "together"], folder=tmp_path_factory.mktemp("user"))


def test_the_roofline_examples(examples):
    build.run(build.CONFIG["mpiexec"], "-n", 2, examples / "roofline/kernels", "table",
              env={"OMP_NUM_THREADS": "1"})
    for rank in 0, 1:
        assert " stencil\n" in Path(f"table.{rank}").read_text()
    if build.CONFIG["fortran"]:
        assert " Fortran triad\n" in build.run(examples / "roofline/triad_fortran").stdout


def test_the_pmmpi_examples_and_tools(prefix, examples):
    for name, records in [("heat", 11)] + [("md_loop", 23)] * bool(build.CONFIG["fortran"]):
        build.run(prefix / "bin/pmmpi-simulate-cray", build.CONFIG["mpiexec"], "-n", 2,
                  examples / "pmmpi" / name, name)
        build.run("env", "-i", prefix / "bin/make_ascii_log_file.py", name, 12)
        assert len(Path(f"{name}.ascii").read_text().splitlines()) == 1 + records


def test_the_mpidbg_examples_and_program(prefix, examples):
    build.program("type_zoo")  # Skips where the MPI isn't MPICH.
    with build.started(examples / "mpidbg/particles") as target:
        pid = target.stdout.readline().split()[-1]
        assert '"particle" 252 bytes' in build.run(examples / "mpidbg/type_sizes", pid).stdout
        assert "halo" in build.run("env", "-i", prefix / "bin/mpidbg", "types", "--pid", pid).stdout


def test_the_main_jobs(prefix, examples):
    assert_main_jobs(prefix, examples)


def test_a_makefile_with_pkg_config(prefix, libdir):
    need_programs("pkg-config", "make")
    shutil.copytree(prefix / EXAMPLES / "together", ".", dirs_exist_ok=True)
    build.run("make", env={"PKG_CONFIG_PATH": str(libdir / "pkgconfig"), "CC": build.CONFIG["cc"]})
    assert_jacobi_uses_each_library("./jacobi")


@pytest.mark.parametrize("language", ["C", "CXX", "Fortran"])
def test_a_project_with_one_language(prefix, language):
    write_project(language, "\n".join(f"find_package({name} 0.1 REQUIRED)" for name in LIBRARIES))
    configure_and_build(".", f"-DCMAKE_PREFIX_PATH={prefix}")
    for library in LIBRARIES:
        assert_works(f"b/use_{library}")


@pytest.mark.parametrize("request_", ["roofline 99", "mpidbg COMPONENTS fortran"])
def test_what_a_package_lacks_is_not_found(prefix, request_):
    Path("CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(user C)\nfind_package({request_} REQUIRED)")
    error = cmake("-S", ".", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}", status=1).stderr
    assert f"/cmake/{request_.split()[0]}/" in error, "the package was there, and said no"


@pytest.mark.parametrize("library", LIBRARIES)
def test_pkg_config(libdir, library):
    need_programs("pkg-config")
    flags = build.run("pkg-config", "--cflags", "--libs", library,
                      env={"PKG_CONFIG_PATH": str(libdir / "pkgconfig")}).stdout
    build.run(build.CONFIG["cc"], "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror",
              write_program(library, "C"), *shlex.split(flags))
    assert_works("./a.out")


@pytest.mark.parametrize("language", ["C", "Fortran"])
def test_larms_library_name_alone_links(prefix, libdir, language):
    source = write_program("roofline", language)
    build.run(build.CONFIG["cc" if language == "C" else "fortran"], source, f"-I{prefix}/include",
              f"-I{prefix}/include/roofline", f"-L{libdir}", "-lrfsampling")
    assert_works("./a.out", env={"LD_LIBRARY_PATH": str(libdir)})


@pytest.mark.parametrize("library, own_prefix, foreign", [
    ("roofline", "roofline_", ["libmpi", "libelf", "omp", "fortran"]),
    ("pmmpi", "pm_mpi_", ["libpapi", "libhwloc", "libelf", "fortran"]),
    ("mpidbg", "mpid_", ["libmpi", "libpapi", "libhwloc"]),
])
def test_each_library_keeps_to_itself(libdir, library, own_prefix, foreign):
    path = libdir / f"lib{library}.so"
    symbols = build.run("nm", "-D", "--defined-only", "--format=just-symbols", path).stdout.split()
    assert symbols and all(symbol.startswith(own_prefix) for symbol in symbols)
    assert f"[lib{library}.so.0]" in build.run("readelf", "-d", path).stdout
    assert not [name for name in foreign if name in needed(path)]


def test_nothing_installed_points_back_at_the_build(prefix):
    for path in filter(Path.is_file, prefix.rglob("*")):
        text = path.read_text(encoding="latin-1")
        # A binary's debug information names its sources, but the loader doesn't read that.
        if text.startswith("\x7fELF"):
            text = build.run("readelf", "-d", path).stdout
        for folder in build.SOURCE, build.ROOT, prefix.parent:
            assert f"{folder}/" not in text, path


def test_pip_installs_the_python_package(prefix):
    for module in "pip", "setuptools", "wheel":
        if not importlib.util.find_spec(module):
            pytest.skip(f"needs the Python module {module}")
    shutil.copytree(build.SOURCE / "tools/python", "source")
    build.run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", "my venv")
    build.run("my venv/bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation",
              "--no-compile", "./source")
    shutil.rmtree("source")
    version = build.run("my venv/bin/python", "-c", "import hpcprobes as h; print(h.__version__)")
    assert version.stdout == build.CONFIG["version"] + "\n"
    scripts = {path.name for path in prefix.glob("bin/*") if path.read_bytes().startswith(b"#!")}
    assert scripts <= set(os.listdir("my venv/bin"))
    assert_jacobi_uses_each_library(build.program("jacobi"))
    assert_reports(Path("my venv/bin"))
    assert_python_marks_a_region("my venv/bin/python", PATH=str(prefix / "bin"))
