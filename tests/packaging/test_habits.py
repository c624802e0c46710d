"""What a shell's user expects of an install: man pages, completion, a module, and any python3."""

import re
import sys
from pathlib import Path

import pytest

import build
from projects import cmake, need_programs


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    cmake("--install", build.ROOT, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def help_texts(prefix):
    return {path.name: build.run(path, "--help", env={"COLUMNS": "80"}).stdout
            for path in prefix.glob("bin/*")}


def test_each_man_page_has_every_word_of_the_help(prefix, help_texts):
    need_programs("man")
    for name, text in help_texts.items():
        page = build.run("man", "--warnings", "--nh", "--nj", "-l",
                         prefix / f"share/man/man1/{name}.1",
                         env={"LC_ALL": "C.UTF-8", "MANWIDTH": "200"})
        assert page.stderr == ""
        missing = set(text.lower().split()) - set(page.stdout.lower().split())
        assert all(word.endswith(":") for word in missing), (name, missing)


def completions(prefix, name, *words):
    script = f"""source {prefix}/share/bash-completion/completions/{name}
        read -r _ _ _ _ function _ < <(complete -p {name})
        COMP_WORDS=({name} "$@") COMP_CWORD=$#
        $function
        echo "${{COMPREPLY[@]}}" """
    return set(build.run("bash", "-c", script, "bash", *words).stdout.split())


def test_each_option_is_completed(prefix, help_texts):
    for name, text in help_texts.items():
        assert completions(prefix, name, "--") == set(re.findall(r"--[a-z][a-z0-9-]*", text))


def test_commands_are_completed(prefix):
    assert completions(prefix, "mpidbg", "ty") == {"type", "types"}
    assert "mkdir" in completions(prefix, "pmmpi-run", "-o", "log", "--", "mkdi")
    assert completions(prefix, "pmmpi-run", "--", "ls", "--") == set()


def test_the_environment_module(prefix):
    start = Path("/usr/share/modules/init/bash")
    if not start.exists():
        pytest.skip("needs Environment Modules")
    script = f"""source {start}; module use {prefix}/share/modulefiles; module load hpcprobes
        command -v mpidbg
        pkg-config --variable=libdir roofline | xargs realpath
        python3 -c 'import hpcprobes; print(hpcprobes.__path__[0])'"""
    assert build.run("bash", "-ec", script).stdout.split() == [
        f"{prefix}/{name}" for name
        in ("bin/mpidbg", build.CONFIG["libdir"], "share/hpcprobes/python/hpcprobes")]


def test_a_newer_python_is_found_beside_an_old_python3(prefix):
    """The stand-in for Python 3.6 fails each probe, and reports that version to the launcher."""
    Path("bin").mkdir()
    Path("old").mkdir()
    Path("old/sitecustomize.py").write_text("import sys\nsys.version_info = (3, 6, 8)\n")
    Path("bin/python3").write_text(
        f'#!/bin/sh\nPYTHONPATH={Path.cwd()}/old exec {sys.executable} "$@"\n')
    Path("bin/python3.11").write_text(
        f'#!/bin/sh\necho "$1" >> {Path.cwd()}/used\nPYTHONPATH= exec {sys.executable} "$@"\n')
    for script in Path("bin").iterdir():
        script.chmod(0o755)
    result = build.run(prefix / "bin/pmmpi-report", "--version", env={"PATH": f"{Path.cwd()}/bin"})
    assert build.CONFIG["version"] in result.stdout
    assert Path("used").read_text().endswith("/pmmpi-report\n")
