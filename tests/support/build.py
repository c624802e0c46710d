"""The build under test, and a way to run its programs."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
ROOT = Path(os.environ.get("HPCPROBES_BUILD_DIR", SOURCE / "build"))
CONFIG = json.loads((ROOT / "tests" / "build.json").read_text())


def has_library(name):
    return (ROOT / "lib" / f"lib{name}.so").exists()


def skip_under_sanitizer(name, reason):
    """`name` is as in -fsanitize, such as "address" or "thread"."""
    if name in CONFIG["sanitize"]:
        pytest.skip(f"not under the {name} sanitizer: {reason}")


def program(name):
    for folder in (ROOT / "bin", ROOT / "tests" / "bin"):
        if (folder / name).exists():
            return str(folder / name)
    pytest.skip(f"{name} was not built")


@contextmanager
def started(*command, env=None, **options):
    """A process with piped output. It is asked to end, which also ends an MPI job's ranks."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
    with subprocess.Popen([str(word) for word in command], env={**os.environ, **(env or {})},
                          stderr=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                # Open MPI's launcher may hang once it has ended a rank that was in MPI_Finalize.
                process.kill()


def finish(process, status=0, timeout=120):
    """Checks the exit status, unless that is None."""
    stdout, stderr = process.communicate(timeout=timeout)
    assert status is None or process.returncode == status, f"{process.args}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(*command, status=0, timeout=120, **options):
    with started(*command, **options) as process:
        return finish(process, status, timeout)


def decimal_comma():
    """The environment of a German user."""
    if not shutil.which("localedef") or not Path("/usr/share/i18n/locales/de_DE").exists():
        pytest.skip("needs the package locales")
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE")
    return {"LOCPATH": str(Path.cwd()), "LC_ALL": "de_DE"}
