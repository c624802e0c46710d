"""roofline-run on real commands. A stand-in for roofline-bench notes how it was called."""

import json
import os
import pty
import shutil
import signal
import sys
from pathlib import Path

import pytest

import build
from tables import G, HEADER, four_cores, report, roof_rows, row

FLOPS = 3 * 2 * 100000
CPUS = sorted(os.sched_getaffinity(0))
OPEN_MPI = ["mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe"]
BENCH = """#!{python}
import os, sys
print(sys.argv[1:], sorted(os.sched_getaffinity(0)), file=open("{folder}/calls", "a"))
threads = "-" + sys.argv[-1] if "--threads" in sys.argv else ""
print(open("{folder}/roofs" + threads).read(), end="")
"""


@pytest.fixture(autouse=True)
def blas_threads(monkeypatch):
    """roofline-run has to keep its signals from the threads that numpy starts."""
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    # They would otherwise spin for a while after each start.
    monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", "4")


@pytest.fixture(autouse=True)
def programs(fresh_folder, monkeypatch):
    Path("bin").mkdir()
    shutil.copy(build.program("roofline-run"), "bin")
    for name in "roofline-record", "roofline-symbols":
        Path("bin", name).symlink_to(build.ROOT / "bin" / name)
    package = str(build.SOURCE / "tools" / "python")
    assert package in Path("bin/roofline-run").read_text(), "so that a copy finds it too"
    Path("bin/roofline-bench").write_text(BENCH.format(python=sys.executable, folder=Path.cwd()))
    Path("bin/roofline-bench").chmod(0o755)
    four_cores()
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    yield
    assert not list(Path().glob(".roofline-run-*"))


def tool(*arguments):
    return [sys.executable, os.path.abspath("bin/roofline-run"), *arguments]


def run(*arguments, **options):
    return build.run(*tool(*arguments), **options)


def region(*arguments, **options):
    [only] = json.loads(run("--json", *arguments, **options).stdout)["regions"]
    return only


def regions_program():
    return build.program("roofline_regions")


def writing(*rows, then=":"):
    """A command that writes these rows where the library would."""
    Path("rows").write_text(HEADER + "".join(rows))
    return ["sh", "-c", f'cp rows "$ROOFLINE_OUTPUT"; {then}']


def bench_calls():
    return Path("calls").read_text().splitlines() if Path("calls").exists() else []


@pytest.fixture
def exact():
    """Hardware counters come first where there are any, and they don't count exactly."""
    for counters, kind in ("papi", "PAPI"), ("exact", "EXACT"):
        build.run(regions_program(), env={"ROOFLINE_COUNTERS": counters})
        if (kind in Path("own.txt").read_text()) != (kind == "EXACT"):
            pytest.skip("needs the exact counter, and no PMU")


@pytest.mark.parametrize("launcher, threads, ranks", [
    ([], 1, 1), ([], 2, 1), ([build.CONFIG["mpiexec"], "-n", 2], 2, 2),
    ([*OPEN_MPI, "-n", 2], 1, 2)])
@pytest.mark.parametrize("passes", [[], ["--two-pass"]])
def test_work_is_counted(exact, launcher, threads, ranks, passes):
    if launcher and not shutil.which(launcher[0]):
        pytest.skip(f"needs {launcher[0] or 'MPI'}")
    if threads > 1 and b"libomp" not in (binary := Path(regions_program()).read_bytes()) and (
            b"libgomp" not in binary):
        pytest.skip("needs OpenMP")
    found = region(*passes, "--roofs", "roofs", "--", *launcher, regions_program(),
                   env={"OMP_NUM_THREADS": str(threads)})
    assert (found["calls"], found["ranks"], found["threads"]) == (3, ranks, threads * ranks)
    assert (found["flops"], found["source"]) == (FLOPS * threads * ranks, "EXACT")
    assert found["timed_while_counting"] == (not passes) and found["roof"]


def test_the_examples_counts_are_those_of_its_formulas(exact):
    build.skip_under_sanitizer("address", "its checks load and store too")
    build.skip_under_sanitizer("thread", "its checks load and store too")
    counted, given = (
        json.loads(run("--json", "--roofs", "roofs", "--traffic", "off", build.program("kernels"),
                       env={"ROOFLINE_COUNTERS": counters, "OMP_NUM_THREADS": "2",
                            "OMP_WAIT_POLICY": "passive"}).stdout)["regions"]
        for counters in ("auto", "manual"))
    assert [(each["name"], each["source"], each["flops"]) for each in counted] == [
        (each["name"], "EXACT", each["flops"]) for each in given] and len(given) == 5
    # What the others load is up to the compiler.
    assert counted[0]["name"] == "triad"
    assert counted[0]["bytes"] == pytest.approx(given[0]["bytes"], 1e-3)


def test_the_real_benchmark_and_a_page(exact):
    pytest.importorskip("matplotlib")
    build.program("roofline-bench")
    result = build.run(build.program("roofline-run"), "--quick", "-o", "out.html", "--",
                       regions_program(), timeout=600)
    assert result.stdout.startswith("done\nregion") and "limited by" in result.stdout
    assert "FMA" in Path("out.html").read_text(encoding="utf-8")


def test_the_programs_own_file_is_left_alone_and_samples_can_be_kept():
    Path("own.txt").write_text("earlier")
    found = region("--two-pass", "--keep", "100%r", "--", "sh", "-c", f"cd /; {regions_program()}")
    run(regions_program())
    assert Path("own.txt").read_text() == "earlier"
    again = report(*Path("100%r").glob("samples-*"), "--roofs", "100%r/roofs.txt", "--json",
                   "--times", *Path("100%r").glob("times-*"))
    assert json.loads(again.stdout)["regions"][0]["share"] == found["share"]
    assert "empty folder" in run("--keep", "100%r", "true", status=1).stderr


def test_every_setting_has_a_twin_that_open_mpi_takes_to_other_nodes():
    settings = {"ROOFLINE_BARRIER": "0", "ROOFLINE_LATER": "a b", "LARM_INFO": "x"}
    lines = run(*writing(row(), then="env | grep ^OMPI_"), env=settings).stdout.splitlines()
    settings.update(ROOFLINE_COUNTERS="best", ROOFLINE_TRAFFIC="sampled")
    assert {f"OMPI_{name}={value}" for name, value in settings.items()} <= set(lines)


@pytest.mark.parametrize("options, chosen", [
    ([], "best sampled"), (["--traffic", "FULL"], "exact full"), (["--traffic", "off"], "best off"),
    (["--loops"], "exact sampled")])
def test_regions_keep_papi_unless_traffic_or_loops_are_asked_for(options, chosen):
    command = writing(row(), then="echo $ROOFLINE_COUNTERS $ROOFLINE_TRAFFIC")
    assert run(*options, *command).stdout.startswith(f"{chosen}\n")


def test_roofs_are_kept_for_each_cpuset():
    command = writing(row(flops=G, size=9 * G))
    for options in ["--quick"], ["--quick"], [], [], ["--quick"], ["--remeasure"]:
        assert region(*options, *command)["share"] == 0.9
    assert bench_calls() == [f"['--quick'] {CPUS}", f"[] {CPUS}", f"[] {CPUS}"]
    next(Path("cache").glob("**/*.txt")).write_text("damaged")
    run(*command)
    run(*command, preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:1]))
    assert bench_calls()[3:] == [f"[] {CPUS}"] + [f"[] {CPUS[:1]}"] * (len(CPUS) > 1)


def contents(folder):
    return {path: path.is_file() and path.read_text() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("depth", range(4))
@pytest.mark.parametrize("options", [[], ["--remeasure"]])
def test_a_link_planted_in_the_cache_is_neither_read_nor_written_through(depth, options):
    command = writing(row(flops=G, size=9 * G))
    run(*command)
    [kept] = Path("cache").glob("**/*.txt")
    kept.write_text(roof_rows("Core:0", 1, {}, {"NUMANode:0": 900}))
    planted = [kept, *kept.parents][depth]
    Path("victim").mkdir()
    planted.symlink_to(planted.rename("victim/target").resolve())
    before = contents("victim")
    result = run("--json", *options, *command)
    assert json.loads(result.stdout)["regions"][0]["share"] == 0.9 and contents("victim") == before
    assert ("is a link" in result.stderr) == (depth > 0)


@pytest.mark.parametrize("planted", ["a pipe", "another user's file", "another user's folder"])
def test_nothing_else_that_was_planted_in_the_cache_is_used(planted):
    command = writing(row(flops=G, size=9 * G))
    run(*command)
    [kept] = Path("cache").glob("**/*.txt")
    if planted == "a pipe":
        kept.unlink()
        os.mkfifo(kept)
    elif os.geteuid() == 0:
        os.chown(kept if planted.endswith("file") else kept.parent, 1, 1)
    else:
        pytest.skip("only root can give a file away")
    assert region(*command)["share"] == 0.9 and len(bench_calls()) == 2


def test_the_cache_itself_may_be_a_link():
    Path("elsewhere").mkdir()
    Path("cache").symlink_to("elsewhere")
    for _ in range(2):
        run(*writing(row(flops=G)))
    assert len(bench_calls()) == 1 and list(Path("elsewhere").glob("**/*.txt"))


def test_a_team_of_another_size_gets_roofs_of_its_own():
    Path("roofs-3").write_text(roof_rows("Machine:0", 3, {}, {"NUMANode:0": 18}))
    assert region(*writing(row(flops=G, size=9 * G, threads=3)))["share"] == 9 / 18
    assert bench_calls()[1] == f"['--threads', '3'] {CPUS}"


def test_roofs_cover_ranks_that_are_bound_outside_our_cpuset():
    if len(CPUS) < 2 or not build.CONFIG["mpiexec"]:
        pytest.skip("needs two processors and MPI")
    ranks = [["-n", 1, "taskset", "-c", cpu, regions_program()] for cpu in CPUS[:2]]
    found = region(build.CONFIG["mpiexec"], *ranks[0], ":", *ranks[1],
                   preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:1]))
    assert (found["ranks"], found["threads"]) == (2, 2) and bench_calls()[0] == f"[] {CPUS[:2]}"


def test_jobs_of_a_script_ran_one_after_another():
    if not build.CONFIG["mpiexec"]:
        pytest.skip("needs MPI")
    script = f"for n in 1 2 2; do {build.CONFIG['mpiexec']} -n $n {regions_program()}; done"
    found = region("--roofs", "roofs", "sh", "-c", script)
    assert (found["calls"], found["ranks"]) == (9, 2)


def test_another_kind_of_node_is_not_judged_by_ours():
    entry = json.dumps({"format": 1, "offset": 0, "host": "elsewhere", "cpu_model": "Other"})
    result = run(*writing(row(flops=G), then=f"echo '{entry}' >\"$ROOFLINE_OUTPUT.meta\""))
    assert "another CPU model (Other)" in result.stderr and bench_calls() == []


def test_there_is_a_report_without_a_cache_or_a_benchmark():
    Path("cache").touch()
    assert region(*writing(row(flops=G)))["roof"] == "FMA"
    os.remove("roofs")
    assert region(*writing(row(flops=G)))["roof"] is None
    os.remove("bin/roofline-bench")
    assert "roofline-bench: No such file" in run("/bin/sh", *writing(row())[1:],
                                                 env={"PATH": "/bin"}).stderr


def on_disk(options, *arguments, **settings):
    """Runs the tool in the folder "disk": a file system of its own, which has no room."""
    Path("disk").mkdir(exist_ok=True)
    mount = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size=4k,{options} tmpfs disk && '
             '{ cat /dev/zero >disk/filler; } 2>/dev/null; [ "$(stat -fc %b disk)" = 1 ] && '
             'cd "$0" && exec "$@"', settings.pop("folder", "disk")]
    if not shutil.which("unshare") or build.run(*mount, "true", status=None).returncode:
        pytest.skip("needs a mount namespace")
    return build.run(*mount, *tool(*arguments), **settings)


@pytest.mark.parametrize("options, cause", [("rw", "No space left"), ("ro", "Read-only")])
def test_a_full_or_read_only_disk_is_named_and_costs_no_more_than_it_must(options, cause):
    command = writing(row(flops=G))
    result = on_disk(options, *command, folder=".", env={"XDG_CACHE_HOME": f"{Path.cwd()}/disk"})
    assert "can't be kept" in result.stderr and cause in result.stderr and "FMA" in result.stdout
    if options == "ro":
        assert "work" in on_disk(options, regions_program()).stdout
    else:
        assert "no room on the disk" in on_disk(options, regions_program(), status=None).stderr

    pytest.importorskip("matplotlib")
    result = on_disk(options, "-o", "disk/page.html", "--keep", "kept", *command, folder=".",
                     status=1)
    assert f"disk/page.html: {cause}" in result.stderr
    assert ("FMA" in result.stdout) == any(Path().glob("kept/samples-*")) == (options == "rw")


def test_a_decimal_comma_changes_nothing():
    pytest.importorskip("matplotlib")
    command, locales = writing(row(flops=G, size=9 * G)), build.decimal_comma()
    plain, german = (run("--csv", "-o", f"{name}.html", "--remeasure", *command,
                         env={**locales, "LC_ALL": name}).stdout
                     for name in ("C", "de_DE"))
    assert german == plain and ",0.9," in plain
    assert Path("C.html").read_bytes() == Path("de_DE.html").read_bytes()


def test_the_status_is_passed_on_and_a_failed_command_runs_once():
    result = run("--two-pass", regions_program(), 7, status=7)
    assert result.stdout.count("done") == 1 and "work" in result.stdout
    run(*writing(row(), then="kill -9 $$"), status=137)
    run(*writing(row(), then="[ $ROOFLINE_COUNTERS != manual ]"))
    run("--two-pass", *writing(row(), then="[ $ROOFLINE_COUNTERS != manual ]"), status=1)


@pytest.mark.parametrize("arguments, status, words", [
    (["sh", "-c", ":"], 1, "through roofline-record"),
    (["sh", "-c", "exit 3"], 3, "wrote no samples"),
    (["sh", "-c", "kill -9 $$"], 137, "first written after 1 s"),
    (["no-such-command"], 1, "no-such-command: No such file"),
    (["--roofs", "bin/roofline-run", "touch", "ran"], 1, "has no roofs"),
    (["-o", "no/out.html", "touch", "ran"], 1, ""), (["--"], 2, "name a command")])
def test_with_nothing_to_report_nothing_is_measured(arguments, status, words):
    result = run(*arguments, status=status)
    assert words in result.stderr and result.stdout == ""
    assert bench_calls() == [] and not Path("ran").exists()


def test_samples_that_cannot_be_read_are_not_thrown_away():
    result = run(*writing("Core:0 1 2\n"), status=1)
    [folder] = Path().resolve().glob(".roofline-run-*")
    assert f"kept in {folder}" in result.stderr
    shutil.rmtree(folder)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_an_interrupted_run_is_reported_at_once(number, kill):
    with build.started(*tool("--two-pass", regions_program(), "wait"), start_new_session=True,
                       preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        assert process.stdout.readline() == "done\n"
        kill(process.pid, number)
        result = build.finish(process, 128 + number)
    assert "work" in result.stdout and "didn't finish" in result.stderr and bench_calls() == []


def test_ctrl_c_reaches_the_command_once():
    script = ("import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print(flush=True); "
              "signal.sigwaitinfo([2]); exit(5 if signal.sigtimedwait([2], 1) is None else 6)")
    keys, terminal = pty.openpty()

    def take_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))
    with build.started(*tool(sys.executable, "-c", script), start_new_session=True,
                       preexec_fn=take_terminal) as process:
        process.stdout.readline()
        os.write(keys, b"\x03")
        build.finish(process, 5)
    os.close(keys)
    os.close(terminal)


def test_the_command_starts_as_it_would_without_us():
    show = "grep -E 'SigBlk|Cpus_allowed:' /proc/self/status; cat; echo $ROOFLINE_COUNTERS"
    settings = {"OMP_PROC_BIND": "true", "OMP_NUM_THREADS": "2", "ROOFLINE_COUNTERS": "manual"}
    Path("input").write_text("a line of input\n")
    with open("input") as first, open("input") as second:
        alone = build.run("sh", "-c", show, env=settings, stdin=first).stdout
        both = run("--two-pass", *writing(row(), then=show), env=settings, stdin=second).stdout
    assert both.startswith(2 * alone)
