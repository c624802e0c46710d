"""LOG.d/owner.N: whether the job that opened a log is alive, by the rules of log_lock.c."""

import enum
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Tuple

_CLOSING_SECONDS = 2
_LONGEST_FILE = 4096
_CLUSTER_FILE_SYSTEMS = {"lustre", "gpfs", "nfs", "nfs4", "ceph"}
_LOCAL_LOCK_OPTIONS = {"localflock", "noflock", "nolock", "local_lock=all", "local_lock=posix"}

Owner = Dict[str, str]


class Status(enum.Enum):
    FINISHED = "finished"
    RUNNING = "running"
    KILLED = "killed"
    # Running or killed.
    UNKNOWN = "unknown"


def _text(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _owners(log: Path) -> Iterator[Tuple[Owner, int]]:
    """Each with its file's descriptor, which is open until the next."""
    for path in Path(f"{log}.d").glob("owner.*"):
        with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK),
                                     errors="replace") as file:
            words = file.read(_LONGEST_FILE).split()
            yield dict(zip(words[::2], words[1::2])), file.fileno()


def _shares_boot(owner: Owner) -> Optional[bool]:
    own, its = _text("/proc/sys/kernel/random/boot_id").strip(), owner.get("boot", "?")
    return own == its if own and its != "?" else None


def _shares_processes(owner: Owner) -> bool:
    with suppress(OSError):
        namespace = str(os.stat("/proc/self/ns/pid").st_ino)
        return bool(_shares_boot(owner)) and owner.get("pid_namespace") == namespace
    return False


def _is_alive(pid: str, born: str = "?") -> bool:
    """`born` is the start time, which tells a process from a later one with its id."""
    if not pid.isdecimal() or not 0 < int(pid) < 2**31:
        return False
    fields = _text(f"/proc/{pid}/stat").rpartition(")")[2].split()
    if len(fields) > 19:
        return fields[0] != "Z" and born in ("?", fields[19])
    # /proc may hide other users' processes.
    try:
        os.getpgid(int(pid))
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _is_locked(descriptor: int) -> Optional[bool]:
    try:
        os.lockf(descriptor, os.F_TEST, 0)
    except OSError as error:
        return True if isinstance(error, (PermissionError, BlockingIOError)) else None
    return False


def _locks_span_nodes(descriptor: int) -> bool:
    device = os.fstat(descriptor).st_dev
    for line in _text("/proc/self/mountinfo").splitlines():
        mount, _, source = line.partition(" - ")
        if mount.split()[2] == f"{os.major(device)}:{os.minor(device)}":
            kind, *_, options = source.split()
            return kind in _CLUSTER_FILE_SYSTEMS and not _LOCAL_LOCK_OPTIONS & {*options.split(",")}
    return False


def _status(owner: Owner, descriptor: int) -> Status:
    is_locked, shares_boot = _is_locked(descriptor), _shares_boot(owner)
    if is_locked:
        return Status.RUNNING
    if _shares_processes(owner) and "pid" in owner:
        return Status.RUNNING if _is_alive(owner["pid"], owner.get("born", "?")) else Status.KILLED
    was_freed = is_locked is False and owner.get("lock") in ("node", "cluster")
    has_rebooted = shares_boot is False and owner.get("host") == os.uname().nodename
    sees_lock = shares_boot or (owner.get("lock") == "cluster" and _locks_span_nodes(descriptor))
    return Status.KILLED if has_rebooted or (was_freed and sees_lock) else Status.UNKNOWN


def has_owners(log: Path) -> bool:
    return any(True for _ in _owners(log))


def status_of_open_run(log: Path) -> Status:
    found: List[Status] = [_status(*owner) for owner in _owners(log)]
    if Status.RUNNING in found:
        return Status.RUNNING
    return Status.KILLED if set(found) == {Status.KILLED} else Status.UNKNOWN


def _is_closing(log: Path) -> bool:
    return any("command" in owner and _shares_processes(owner) and not _is_alive(owner["command"])
               and _status(owner, descriptor) is Status.RUNNING
               for owner, descriptor in _owners(log))


def await_closing(log: Path) -> None:
    """A static program can't wait for its monitor, which then finishes the log a moment later."""
    deadline = time.monotonic() + _CLOSING_SECONDS
    while _is_closing(log) and time.monotonic() < deadline:
        time.sleep(0.01)
