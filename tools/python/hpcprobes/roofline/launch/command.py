"""Runs a command as if nothing stood between it and the user."""

import os
import signal
import subprocess
from contextlib import contextmanager
from typing import Dict, Iterator, NamedTuple, Optional, Sequence, Set

_ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}
# Batch systems warn of a time limit with the last two.
_PASSED_ON = _ENDING | {signal.SIGUSR1, signal.SIGUSR2}
_AWAITED = _PASSED_ON | {signal.SIGCHLD}
# The si_code of a signal from a terminal's keys, which the command gets too.
_SI_KERNEL = 0x80


class Outcome(NamedTuple):
    # As a shell would give it.
    status: int
    interrupted: bool


@contextmanager
def _signals_held() -> Iterator[Set[int]]:
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        yield set(mask)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def binding_kept() -> Iterator[None]:
    cpus = os.sched_getaffinity(0)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Import numpy within this. Its BLAS starts threads, which mustn't take our signals, and under
    OMP_PROC_BIND it binds us to one core, which the command would inherit."""
    with binding_kept(), _signals_held():
        yield


def _wait(child: "subprocess.Popen[bytes]") -> Outcome:
    interrupted = False
    # Under nohup, a hangup means nothing to either of us.
    awaited = {number for number in _AWAITED if signal.getsignal(number) != signal.SIG_IGN}
    while child.poll() is None or awaited & signal.sigpending():
        received = signal.sigwaitinfo(awaited)
        interrupted |= received.si_signo in _ENDING
        # A second Ctrl-C would make mpiexec give up on ending its ranks in good order.
        from_keys = received.si_code == _SI_KERNEL and received.si_signo != signal.SIGHUP
        if received.si_signo in _PASSED_ON and not from_keys:
            child.send_signal(received.si_signo)
    status = child.returncode
    return Outcome(status if status >= 0 else 128 - status, interrupted)


def run(command: Sequence[str], settings: Dict[str, str], stdout: Optional[int] = None) -> Outcome:
    """`settings` are added to the environment. Raises OSError if the command can't start."""
    # Where it is ignored, the system throws the exit status away.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with _signals_held() as mask:
        # MPI launchers hand their ranks an open socket.
        return _wait(subprocess.Popen(
            command, env={**os.environ, **settings}, stdout=stdout, close_fds=False,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, mask)))
