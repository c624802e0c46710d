"""pmmpi-run on every kind of command, from its start to its end."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import build
from commands import (AWAIT, WATTS, assert_closed, closing_line, draw_constant_power, joules,
                      monitors, python, report, runner)
from jobs import Node, await_true, complaints, is_mpich, metadata, phases, records
from unchanged import compile_c, need_program

constant_power = pytest.fixture(autouse=True)(draw_constant_power)

NAP = 0.3
SAMPLED = [(-1, 1), (0, 0), (0, 1)]
SLEEPER = f"#include <unistd.h>\nint main(void) {{ return usleep({int(NAP * 1e6)}); }}\n"
SESSIONS = f"""
#include <mpi.h>
#include <unistd.h>
int main(void) {{
    MPI_Session session;
    usleep({int(NAP * 1e6)});
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    return MPI_Session_finalize(&session);
}}
"""


def built(source, compiler, *flags):
    Path("main.c").write_text(source)
    return compile_c(compiler, "main.c", *flags)


def assert_measured(*command, least=NAP):
    """The energy is the power times a time that lies between the command's and the launch's."""
    started = time.monotonic()
    result = build.run(*command)
    assert least <= joules() / WATTS <= time.monotonic() - started
    assert not complaints([line for line in result.stderr.splitlines() if "pm_mpi_lib" in line])
    assert len(metadata()) == 1 and {row[0] for row in records()} == {0}
    assert_closed()
    return result


def test_a_shell_script_with_children():
    assert_measured(*runner(), "sh", "-c", f"sleep {NAP / 2}; (sleep {NAP / 2}); true")
    assert phases() == SAMPLED


def static_sleeper():
    return built(SLEEPER, build.CONFIG["cc"], "-static")


def test_a_static_program():
    assert_measured(*runner(), static_sleeper())


def test_nothing_that_follows_a_static_program_meets_its_closing_monitor():
    command = [*runner(), built("int main(void) {}\n", build.CONFIG["cc"], "-static")]
    for _ in range(5):
        subprocess.run(command, stderr=subprocess.DEVNULL, check=True)
    assert [run["unfinished"] for run in report()] == [False] * 5 and not Path("log.1").exists()


@pytest.mark.parametrize("ending", ["", "import os; os._exit(0)"])
def test_the_log_is_complete_when_python_ends(ending):
    command = [*runner(), *python(f"import time; time.sleep({NAP}); {ending}")]
    subprocess.run(command, stderr=subprocess.DEVNULL, check=True)
    assert not Path("log.d").exists() and joules() >= WATTS * NAP


def open_mpi(ranks=2):
    return [need_program("mpiexec.openmpi", "openmpi-bin"), "-n", ranks]


def test_python_with_mpi4py():
    if build.run(*python("import mpi4py"), status=None).returncode:
        pytest.skip("needs mpi4py")
    code = f"import time; time.sleep({NAP}); from mpi4py import MPI; MPI.Pcontrol(2)"
    assert_measured(*open_mpi(), *runner(), *python(code))
    assert phases()[-1] == (2, 1) and metadata()[0]["ranks"] == 2


def test_lammps_on_open_mpi():
    Path("in").write_text("lattice fcc 0.8\nregion box block 0 4 0 4 0 4\ncreate_box 1 box\n"
                          "create_atoms 1 box\nmass 1 1\npair_style lj/cut 2.5\n"
                          "pair_coeff 1 1 1 1\nfix 1 all nve\nrun 50\n")
    result = assert_measured(*open_mpi(), *runner(), need_program("lmp", "lammps"), "-in", "in",
                             "-log", "none", least=0)
    assert joules() / WATTS > float(re.search(r"Loop time of (\S+) on 2 procs", result.stdout)[1])


def test_a_program_that_uses_only_sessions():
    if "MPI_Session_init" not in build.run(build.CONFIG["mpicc"], "-E", "-include", "mpi.h", "-xc",
                                           os.devnull).stdout:
        pytest.skip("needs MPI 4")
    assert_measured(build.CONFIG["mpiexec"], "-n", 2, *runner(),
                    built(SESSIONS, build.CONFIG["mpicc"]))


def test_beside_simulated_counters():
    result = build.run(build.program("pmmpi-simulate-cray"), "--watts", 700, "--", *runner(),
                       "sleep", 1, env={"PMMPI_SOURCE": "cray"})
    (run,) = report()
    assert run["seconds"] >= 1 and run["total_j"] == pytest.approx(700 * run["seconds"], rel=0.5)
    assert re.fullmatch(r"\S+ k?J \(SIMULATED\) in \S+ s on 1 node", closing_line(result))


def test_the_closing_line_gives_the_reports_figures():
    result = build.run(*runner(), "sleep", NAP)
    energy, kilo, seconds, milli = re.fullmatch(
        r"(\S+) (k?)J \(ESTIMATE\) in (\S+) (m?)s on 1 node", closing_line(result)).groups()
    (run,) = report()
    assert float(energy) * (1000 if kilo else 1) == pytest.approx(run["total_j"], rel=0.01)
    assert float(seconds) / (1000 if milli else 1) == pytest.approx(run["seconds"], rel=0.01)
    assert result.stderr.endswith(f"the log is {Path('log').resolve()}\n")
    assert "the log is" not in build.run(*runner("--quiet"), "true").stderr


def test_what_the_metadata_says_of_the_job():
    os.symlink(need_program("true", "coreutils"), "solveur_é")
    command = ["./solveur_é", 'a "b"', ""]
    build.run(*runner("--label", "nœud\t2"), *command,
              env={"SLURM_JOB_ID": "4711", "PMMPI_NODE_NAME": "nœud-1"})
    (run,) = metadata()
    assert (run["program"], run["command"], run["label"]) == ("solveur_é", command, "nœud\t2")
    assert (run["ranks"], run["job_id"], run["nodes"][0]["name"]) == (1, "4711", "nœud-1")


def test_the_jobs_cpu_time_is_that_of_its_processes():
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    build.run(*runner(), "sh", "-c", '"$@"; true', "sh", *python(spin))
    (node,) = metadata()[0]["nodes"]
    assert 0.3e6 <= node["job_cpu_us"] < 0.6e6 and 0.2e6 < node["busy_cpu_us"] <= node["all_cpu_us"]


OBSERVE = """
import os, signal
try:
    print(os.waitpid(-1, os.WNOHANG))
except ChildProcessError:
    print(os.getpid(), sorted(os.listdir("/proc/self/fd")), signal.sigpending())
"""


def test_the_program_sees_no_child_no_descriptor_and_no_signal():
    def block_sigchld():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    with build.started(*runner(), *python(OBSERVE), preexec_fn=block_sigchld) as process:
        assert build.finish(process).stdout == f"{process.pid} ['0', '1', '2', '3'] set()\n"


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_standard_streams_that_are_closed_stay_closed(closed):
    probe = "for n in 0 1 2; do [ -e /proc/$$/fd/$n ] && echo $n >>open; done; echo x; echo x >&2"
    build.run("sh", "-c", f'exec "$@" {closed}', "sh", *runner(), "sh", "-c", probe, status=None)
    assert len(Path("open").read_text().split() if Path("open").exists() else []) == \
        3 - len(closed.split())
    assert phases() == SAMPLED and len(metadata()) == 1


def test_the_monitor_outlasts_a_warning_signal():
    script = 'trap "touch warned" TERM; touch started; until [ -e go ]; do sleep 0.02; done'
    with build.started(*runner(), "sh", "-c", script) as process:
        await_true(Path("started").exists)
        for pid in *monitors(), process.pid:
            os.kill(pid, signal.SIGTERM)
        await_true(Path("warned").exists)
        Path("go").touch()
        assert closing_line(build.finish(process))
    assert phases() == SAMPLED


def test_a_monitor_that_is_stopped_does_not_hold_up_the_program():
    code = ("import ctypes, os, time\nopen('started', 'w')\n"
            "while not os.path.exists('go'): time.sleep(0.01)\n"
            "for n in range(5000): ctypes.CDLL(None).pm_mpi_phase(b'%d' % n)\nopen('done', 'w')")
    with build.started(*runner(), *python(code)) as process:
        await_true(Path("started").exists)
        (monitor,) = monitors()
        os.kill(monitor, signal.SIGSTOP)
        try:
            Path("go").touch()
            await_true(Path("done").exists)
        finally:
            os.kill(monitor, signal.SIGCONT)
        build.finish(process)
    assert_closed()


ANOTHER_USER = """
import os, socket, struct, sys
os.setuid(65534)
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
    client.connect("\\0" + sys.argv[1])
    try:
        client.send(struct.pack("iiqQ", 5, 0, 7, 0))
        client.recv(1)
    except ConnectionError:
        pass
"""


def test_another_users_process_cannot_set_the_step():
    if os.geteuid() != 0:
        pytest.skip("needs root, to become another user")
    build.run(*runner(), "sh", "-c", '"$@" "$PMMPI_RUN_MONITOR"', "sh", *python(ANOTHER_USER))
    assert phases() == SAMPLED
    same_user = ANOTHER_USER.replace("os.setuid(65534)", "").replace("client.recv(1)", "")
    build.run(*runner(), "sh", "-c", '"$@" "$PMMPI_RUN_MONITOR"', "sh", *python(same_user))
    assert phases()[-1] == (7, 1)


def test_a_socket_that_another_user_holds_is_passed_over():
    if os.geteuid() != 0:
        pytest.skip("needs root, to become another user")
    place = {"PMI_RANK": "0", "PMI_SIZE": "1"}
    name = build.run(*runner(), "printenv", "PMMPI_RUN_MONITOR", env=place).stdout.strip()
    holder = ("import os, socket, time; os.setuid(65534); "
              f"s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET); s.bind('\\0{name}'); "
              "s.listen(); print(flush=True); time.sleep(100)")
    with build.started(sys.executable, "-c", holder) as process:
        process.stdout.readline()
        build.run(*runner(), "true", env=place)
    assert phases() == SAMPLED * 2


def test_a_second_command_writes_beside_the_first():
    with build.started(*runner(), *AWAIT, "go") as first:
        await_true(Path("started.").exists)
        assert "log.1 instead" in build.run(*runner(), "true").stderr
        Path("go").touch()
        build.finish(first)
    assert phases() == phases("log.1") == SAMPLED
    assert_closed()


def test_a_log_that_cannot_be_written_does_not_harm_the_command():
    Path("log").mkdir()
    result = build.run(*runner(), "echo", "ran")
    assert result.stdout == "ran\n" and "nothing is logged" in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_launcher_under_pmmpi_run_that_starts_ranks_elsewhere():
    if not is_mpich():
        pytest.skip("needs Hydra")
    program = build.program("pmmpi_unchanged")
    here = [*runner(), build.CONFIG["mpiexec"], "-n", 1, program, ":", "-n", 1]
    assert not complaints(build.run(*here, program).stderr.splitlines())
    elsewhere = ["-env", "PMMPI_RUN_MONITOR", "on-another-node", program]
    assert "ran 1 of the job's 2 ranks" in build.run(*here, *elsewhere).stderr


def test_samples_follow_a_crays_temperature(monkeypatch):
    node = Node()
    monkeypatch.setenv("PMMPI_SOURCE", "cray")
    monkeypatch.setenv("PMMPI_SYSFS_ROOT", str(node.root))
    build.run(*runner(), "sh", "-c", 'cd "$0"; echo 70 C 1<>cpu0_temp; sleep 1.1; '
              "echo 2 1<>freshness", node.folder)
    assert records()[0][10] == 48 and records()[-1][10] == 70
