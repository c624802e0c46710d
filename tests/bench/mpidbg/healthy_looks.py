"""Looks at healthy jobs again and again, and fails if `mpidbg why` ever calls one a deadlock.

    healthy_looks.py [LOOKS [SECONDS]]    1,000 looks in all, of 1 s each, by default

HPCPROBES_BUILD_DIR names the build. HPCPROBES_TEST_MPICC and HPCPROBES_TEST_MPIEXEC may name
another MPI than the build's.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TESTS / "support"), str(TESTS / "tools/mpidbg")]

from hangs import HEALTHY, compile_scripted, is_false_alarm, size_of, started  # noqa: E402


def main(looks=1000, seconds=1):
    program, false_alarms = compile_scripted(Path.cwd()), 0
    for name, steps in HEALTHY.items():
        with started(program, size_of(steps), *steps) as job:
            verdicts = Counter(job.why("--interval", seconds)["verdict"]
                               for _ in range(-(-int(looks) // len(HEALTHY))))
            job.finish()
        Path("go").unlink()
        false_alarms += sum(n for verdict, n in verdicts.items() if is_false_alarm(name, verdict))
        print(f"mpidbg: {name}: {dict(verdicts)}", flush=True)
    return f"{false_alarms} false alarms" if false_alarms else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main(*sys.argv[1:]))
