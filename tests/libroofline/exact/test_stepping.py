"""The same work, stepped through under ptrace, with costs from objdump's text."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

import build
from programs import EXACT, compile_program, rows_in

# The costs here know nothing of masks.
NO_AVX512 = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ",
             "LD_BIND_NOW": "1"}
SIZES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10, "XMMWORD": 16, "YMMWORD": 32}
UNSIZED = {"fnstenv": 28, "fldenv": 28}
READS_AND_WRITES = re.compile(
    r"add|sub|adc|sbb|and|or|xor|inc|dec|neg|not|s[ah][lr]|ro[lr]|xchg|cmpxchg")
ARITHMETIC = re.compile(r"v?(add|sub|mul|div|sqrt|min|max|(fn?m(?:add|sub))\d+)([sp])([sd])")
X87_ARITHMETIC = re.compile(r"fi?(add|sub|mul|div)r?p?|fsqrt")


def flops_of(name, operands):
    match = ARITHMETIC.fullmatch(name)
    if not match:
        return int(bool(X87_ARITHMETIC.fullmatch(name)))
    _, fused, shape, precision = match.groups()
    lanes = 1 if shape == "s" else (32 if "ymm" in operands else 16) // {"s": 4, "d": 8}[precision]
    return lanes * (2 if fused else 1)


def bytes_of(name, operands):
    if name in ("nop", "lea") or name.startswith("prefetch"):
        return 0
    moved = sum(SIZES[size] for size in re.findall(r"(\w+) PTR", operands)) + UNSIZED.get(name, 0)
    if READS_AND_WRITES.fullmatch(name) and "PTR" in operands.split(",")[0]:
        moved *= 2
    return moved + (8 if name in ("push", "pop", "call", "ret", "leave") else 0)


@cache
def disassemble(module):
    text = build.run("objdump", "-d", "-Mintel", "--no-show-raw-insn", module).stdout
    pattern = r"^ +(\w+):\t(?:(?:cs|data16|notrack|bnd|lock|rep[a-z]*) )*(\S+) *([^#\n]*)"
    return {address: rest for address, *rest in re.findall(pattern, text, re.MULTILINE)}


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("clang", "-O2")])
def test_counts_equal_those_of_single_stepping(compiler, level):
    program = compile_program(compiler, "stepped.c", level, "-fPIE", "-pie")
    result = build.run(program, env={**EXACT, **NO_AVX512}, status=None)
    if result.returncode == 77:
        pytest.skip("ptrace is not allowed")
    assert result.returncode == 0
    steps = defaultdict(dict)
    for module, address, times in re.findall(r"step (.*) (\w+) (\d+)", result.stdout):
        steps[module][address] = int(times)
    flops = moved = 0
    for module, times_by_address in steps.items():
        code = disassemble(module)
        for address, times in times_by_address.items():
            flops += times * flops_of(*code[address])
            moved += times * bytes_of(*code[address])
    assert len(steps) == 3 and flops > 5000

    nothing, work = rows_in(Path("table").read_text())
    own_bytes_of_nothing = 24 if level == "-O0" else 8
    assert (work.type, work.flops, work.bytes - nothing.bytes + own_bytes_of_nothing) == (
        "EXACT", flops, moved)
