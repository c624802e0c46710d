"""Roofs that are measured once for a CPU model and a cpuset, and kept in the user's cache."""

import hashlib
import os
import platform
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Iterable, Optional, Set, Tuple

from hpcprobes import __version__, cli
from hpcprobes.roofline.inputs import TableError
from hpcprobes.roofline.launch import command
from hpcprobes.roofline.launch.cache import Cache
from hpcprobes.roofline.roofs import parse_roofs

BENCH = "roofline-bench"
# Virtual machines give one name to several generations, and Arm processors have no name.
_IDENTITY = ("model name", "cpu", "cpu family", "model", "CPU implementer", "CPU part")


def _cpu_info(field: str) -> Optional[str]:
    with suppress(OSError):
        found = re.search(rf"^{field}\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        return found[1].strip() if found else None
    return None


def cpu_model() -> Optional[str]:
    """As hwloc gives it to the library."""
    return _cpu_info("model name")


def usable_cpus(cpusets: Iterable[str]) -> Set[int]:
    """Ours, and those of the command's processes, which a launcher may have bound elsewhere."""
    cpus = set(os.sched_getaffinity(0))
    for first, last in re.findall(r"(\d{1,5})(?:-(\d{1,5}))?", ",".join(set(cpusets))):
        cpus.update(range(int(first), int(last or first) + 1))
    with command.binding_kept():
        os.sched_setaffinity(0, cpus)
        return set(os.sched_getaffinity(0))


def _file_name(threads: Optional[int], quick: bool) -> str:
    return f"{threads or 'all'}-threads{'-quick' if quick else ''}.txt"


def _checked(table: bytes) -> bytes:
    parse_roofs(BENCH, table.splitlines())
    return table


class RoofStore:
    """`threads` is None for all that roofline-bench measures by default."""

    def __init__(self, cpus: Set[int], quick: bool) -> None:
        self._cpus = cpus
        self._quick = quick
        identity = [__version__, platform.machine(), *map(_cpu_info, _IDENTITY), sorted(cpus)]
        name = re.sub(r"\W+", "-", cpu_model() or platform.machine(), flags=re.ASCII)[:60]
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
        self._cache = Cache("roofs", f"{name}-{digest}")

    @property
    def folder(self) -> Path:
        return self._cache.path

    def find(self, threads: Optional[int]) -> Optional[bytes]:
        """Thorough roofs serve where quick ones would, and damaged ones don't count."""
        for quick in False, self._quick:
            with suppress(OSError, TableError):
                return _checked(self._cache.read(_file_name(threads, quick)))
        return None

    def forget(self) -> None:
        self._cache.clear()

    def measure(self, threads: Optional[int]) -> Tuple[command.Outcome, Optional[bytes]]:
        """The table is None if roofline-bench failed. Raises OSError or TableError."""
        options = ["--quick"] * self._quick + (["--threads", str(threads)] if threads else [])
        with command.binding_kept(), tempfile.TemporaryFile() as output:
            os.sched_setaffinity(0, self._cpus)
            outcome = command.run([cli.find_program(BENCH), *options], {}, output.fileno())
            output.seek(0)
            return outcome, None if outcome.status else _checked(output.read())

    def keep(self, threads: Optional[int], table: bytes) -> None:
        self._cache.write(_file_name(threads, self._quick), table)
