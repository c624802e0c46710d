"""What every program promises."""

import pytest

import build

PROGRAMS = ["mpidbg", "make_ascii_log_file.py", "pmmpi-report", "pmmpi-run",
            "pmmpi-simulate-cray", "roofline-record"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_help_and_version(name):
    assert build.run(build.program(name), "--help").stdout.startswith(f"usage: {name}")
    version = build.run(build.program(name), "--version").stdout
    assert version == f"{name} (hpcprobes) {build.CONFIG['version']}\n"


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("arguments", [[], ["--no-such-option"]])
def test_bad_usage(name, arguments):
    result = build.run(build.program(name), *arguments, status=2)
    assert result.stdout == "" and "usage:" in result.stderr
