"""Each kernel does the work that it claims, whatever the compiler made of it."""

import platform
import re
import shutil
from collections import Counter

import pytest

import build

HERE = build.SOURCE / "tests" / "tools" / "roofline-bench"
BENCH = build.SOURCE / "tools" / "roofline-bench"
CROSS = "aarch64-linux-gnu-"

# Where each array's contents come from afterwards: an array's number, or c for a constant.
EFFECTS = {
    "load": "0", "load_x2": "01", "load_x4": "0123",
    "store": "c", "store_x4": "cccc", "store_nt": "c",
    "copy": "00", "copy_nt": "00", "update": "0", "update_x4": "0123",
    "triad": "010", "triad_nt": "010", "triad_nt_x2": "010343", "axpy": "00", "axpy_x2": "0022",
}
# For each processor that qemu can be, the sets that must be offered.
X86_SETS = {
    "Nehalem": "sse2 portable",
    "SandyBridge": "avx sse2 portable",
    "Haswell": "avx2 avx sse2 portable",
}


def need(*programs):
    for name in programs:
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")


def sets_of(names):
    return {name.split("/")[0] for name in names}


def native_sets():
    """From the system's own list of the processor's features."""
    if platform.machine() != "x86_64":
        return {"neon", "portable"} if platform.machine() == "aarch64" else {"portable"}
    with open("/proc/cpuinfo") as file:
        flags = re.search(r"^flags\s*:(.*)", file.read(), re.MULTILINE)[1].split()
    needs = {"avx": "avx", "avx2": "fma", "fma128": "fma", "avx512": "avx512f"}
    return {"portable", "strings", "integers", "sse2",
            *(name for name in needs if needs[name] in flags)}


def check_effects(command, sets):
    lines = [line.split() for line in build.run(*command, "effects").stdout.splitlines()]
    assert sets_of(name for name, _, _ in lines) == sets
    assert lines == [[name, "everywhere", EFFECTS[name.split("/")[1]]] for name, _, _ in lines]


def claims(result, sets):
    """Each kernel's instructions, flops and bytes in a pass."""
    claimed = {name: tuple(map(int, work))
               for name, *work in map(str.split, result.stdout.splitlines())}
    assert sets_of(claimed) == sets
    assert all(bool(flops) != bool(size) for _, flops, size in claimed.values())
    return claimed


def per_pass(names, samples):
    """The difference between three passes and one leaves out the call and the setting up."""
    assert len(samples) == 1 + 2 * len(names)
    return {name: tuple((more - less) / 2 for less, more in zip(one, three))
            for name, one, three in zip(names, samples[1::2], samples[2::2])}


def test_kernels_reach_all_of_their_arrays_and_no_further():
    check_effects([build.program("run_kernels")], native_sets())


def test_the_exact_counter_finds_the_work_that_is_claimed(tmp_path):
    result = build.run(build.program("run_kernels"), "work", tmp_path / "table",
                       env={"ROOFLINE_COUNTERS": "exact"})
    rows = [line.split() for line in (tmp_path / "table").read_text().splitlines()[1:]]
    if {row[5] for row in rows} == {"APP"}:
        pytest.skip(f"there are no exact counts here: {result.stderr}")
    assert {row[5] for row in rows} == {"EXACT"}
    claimed = claims(result, native_sets())
    counted = per_pass(claimed, [(int(row[3]), int(row[2])) for row in rows])
    assert counted == {name: work[1:] for name, work in claimed.items()}


@pytest.mark.parametrize("processor", X86_SETS)
def test_older_x86_processors_get_only_kernels_that_they_can_run(processor):
    if platform.machine() != "x86_64":
        pytest.skip("this isn't an x86-64 build")
    for sanitizer in "address", "thread":
        build.skip_under_sanitizer(sanitizer, "its shadow memory is too large for qemu")
    need("qemu-x86_64")
    qemu = ["qemu-x86_64", "-cpu", processor]
    offered = build.run(*qemu, build.program("roofline-bench"), "--help").stdout
    assert offered.endswith(f"run here: {X86_SETS[processor]}\n")
    sets = {"strings", "integers", *X86_SETS[processor].split()}
    check_effects([*qemu, build.program("run_kernels")],
                  sets | {"fma128"} if "avx2" in sets else sets)


@pytest.fixture(scope="module")
def arm_program(tmp_path_factory):
    need(f"{CROSS}gcc", f"{CROSS}objdump", "qemu-aarch64")
    flags = re.search(r"target_compile_options\(roofline_bench_kernels PRIVATE([^)]*)\)",
                      (BENCH / "CMakeLists.txt").read_text())[1].split()
    program = tmp_path_factory.mktemp("arm") / "run_kernels"
    build.run(f"{CROSS}gcc", "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-static",
              *flags, "-I", BENCH, "-I", build.SOURCE / "libroofline" / "include", "-o", program,
              HERE / "run_kernels.c", HERE / "no_sampler.c", *(BENCH / "kernels").rglob("*.c"))
    return program


def arm_work(mnemonic, operands):
    """One instruction's part in the instructions, flops and bytes."""
    flops = {"fadd": 1, "fmul": 1, "fdiv": 1, "fsqrt": 1, "fmla": 2, "fmadd": 2}.get(mnemonic)
    if flops:
        lanes = re.match(r"v\d+\.(\d)", operands)
        return 1, flops * (int(lanes[1]) if lanes else 1), 0
    if re.fullmatch(r"(ld|st)(u?r|n?p)", mnemonic):
        width = {"q": 16, "d": 8, "x": 8, "s": 4, "w": 4}[operands[0]]
        return 1, 0, width * (2 if mnemonic.endswith("p") else 1)
    return 0, 0, 0


def traced_regions(program, trace):
    """The work in each region, from qemu's line for every instruction that ran."""
    listing = build.run(f"{CROSS}objdump", "-d", "--no-show-raw-insn", program).stdout
    code = {int(address, 16): (mnemonic, operands) for address, mnemonic, operands
            in re.findall(r"^ +(\w+):\t(\S+)\t?(.*)", listing, re.MULTILINE)}
    start, stop = (int(re.search(rf"(\w+) <roofline_sampling_{name}>:", listing)[1], 16)
                   for name in ("start", "stop"))
    regions, runs = [], Counter()
    for found in re.finditer(r"\[\w+/(\w+)/", trace.read_text()):
        address = int(found[1], 16)
        if address == start:
            runs.clear()
        elif address == stop:
            parts = [[count * part for part in arm_work(*code[at])] for at, count in runs.items()]
            regions.append(tuple(map(sum, zip(*parts))))
        runs[address] += 1
    return regions


def test_arm_kernels_reach_all_of_their_arrays_and_no_further(arm_program):
    check_effects(["qemu-aarch64", arm_program], {"neon", "portable"})


def test_an_emulator_finds_the_work_that_arm_kernels_claim(arm_program, tmp_path):
    options = build.run("qemu-aarch64", "-h").stdout
    stepping = "-one-insn-per-tb" if "-one-insn-per-tb" in options else "-singlestep"
    result = build.run("qemu-aarch64", stepping, "-d", "exec,nochain", "-D", tmp_path / "trace",
                       arm_program, "work", "-")
    claimed = claims(result, {"neon", "portable"})
    assert per_pass(claimed, traced_regions(arm_program, tmp_path / "trace")) == claimed
