"""The command line and the settings of each pass over the user's command."""

import argparse
import errno
import os
import shutil
import subprocess
from pathlib import Path
from typing import Dict, List, NamedTuple, Tuple

from hpcprobes import cli
from hpcprobes.roofline.inputs import NoRows
from hpcprobes.roofline.locate import FIRST_PASS, SECOND_PASS

RECORD = "roofline-record"


class Pass(NamedTuple):
    command: List[str]
    # To be added to the environment.
    settings: Dict[str, str]


def check_command(command: List[str]) -> None:
    """Raises OSError or NoRows, before anything runs, for a program that can't be profiled."""
    if not shutil.which(command[0]):
        code = errno.EACCES if os.sep in command[0] and os.path.exists(command[0]) else errno.ENOENT
        raise OSError(code, os.strerror(code), command[0])
    result = subprocess.run([cli.find_program(RECORD), "--check", "--", *command],
                            stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        raise NoRows(os.fsdecode(result.stderr).strip().replace(f"{RECORD}: ", "", 1))


def has_recorder() -> bool:
    """It is missing where only the Python package was installed."""
    return bool(shutil.which(cli.find_program(RECORD)))


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _settings(folder: Path, name: str, **chosen: str) -> Dict[str, str]:
    """Open MPI takes only variables that start with OMPI_ to other nodes. The library reads its
    settings under those names too."""
    settings = {"ROOFLINE_OUTPUT": f"{str(folder).replace('%', '%%')}/{name}-%r-%h-%p.txt",
                "ROOFLINE_WAITING": _setting("ROOFLINE_WAITING") or "on", **chosen}
    return {**settings, **{f"OMPI_{key}": value for key, value in {**os.environ, **settings}.items()
                           if key.startswith(("ROOFLINE_", "LARM_"))}}


def process_of_table(path: str) -> Tuple[str, str]:
    """Its host and process id, from the name that `_settings` gave it."""
    host, _, pid = Path(path).stem.split("-", 2)[-1].rpartition("-")
    return host, pid


def process_of_profile(path: str) -> Tuple[str, str]:
    host, _, pid = Path(path).stem.rpartition(".")[0].rpartition(".")
    return host, pid


def _recorded(arguments: argparse.Namespace, folder: Path, *options: str) -> List[str]:
    recorder = [cli.find_program(RECORD), "-o", str(folder), *options,
                *["--skip-marked"] * (not arguments.loops), "--"]
    return [*recorder * has_recorder(), *arguments.command]


def counting_pass(arguments: argparse.Namespace, folder: Path) -> Pass:
    """Marked regions keep PAPI, where it works, unless the user asks for what it can't give."""
    counters = _setting("ROOFLINE_COUNTERS")
    traffic = arguments.traffic or _setting("ROOFLINE_TRAFFIC")
    if counters.lower() in ("", "auto"):
        counters = "exact" if arguments.loops or traffic.lower() not in ("", "off") else "best"
    # With other counters, the library would take our default for a mistake of the user's.
    traffic = traffic or "sampled" * (counters.lower() in ("best", "exact"))
    return Pass(_recorded(arguments, folder), _settings(
        folder, FIRST_PASS, ROOFLINE_COUNTERS=counters,
        **{"ROOFLINE_TRAFFIC": traffic} if traffic else {}))


def timing_pass(arguments: argparse.Namespace, folder: Path) -> Pass:
    return Pass(_recorded(arguments, folder / SECOND_PASS, "--times"),
                _settings(folder, SECOND_PASS, ROOFLINE_COUNTERS="manual", ROOFLINE_TRAFFIC="off"))
