"""Random branches, calls and returns, with flags that live across them, which compilers avoid."""

import random
from pathlib import Path

import pytest

import build
from programs import EXACT, compile_program, rows_in

FUNCTIONS, BLOCKS = 30, 12
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()
ENTRY = """
.intel_syntax noprefix
.section .note.GNU-stack, "", @progbits
.text
.globl flow
flow: mov rax, [rdi]; movsd xmm0, [rdi + 8]
mov edx, 1; cvtsi2sd xmm1, edx; mov r9d, 20; xor ecx, ecx
{calls}
adc rax, rdx; mov [rdi], rax; movsd [rdi + 8], xmm0; ret
"""


def statement(choose):
    return choose([
        "addsd xmm0, xmm1", "addsd xmm0, xmm1", "lea rax, [rax + rax * 4 + 7]", "bswap rax",
        "mov r8d, 5", "add rax, rdx", "cmp al, dl", "neg rdx", "inc rax", "dec dl", "adc rdx, rax",
        f"set{choose(CONDITIONS)} cl; lea rdx, [rcx + rdx * 2]"])


def transfer(choose, function, block):
    """Only R9's few rounds lead back, so it ends."""
    def later():
        return f"f{function}_{choose(range(block + 1, BLOCKS + 1))}"
    callee = f"f{choose(range(function + 1, FUNCTIONS + 1))}_0"
    return choose([
        *[f"j{choose(CONDITIONS)} {later()}"] * 8, f"jmp {later()}", "ret",
        f"call {callee}", f"lea rsi, [rip + {callee}]; call rsi",
        f"lea rsi, [rip + {later()}]; lea r8, [rip + {later()}]; cmovp rsi, r8; jmp rsi",
        f"dec r9; jg f{function}_{choose(range(block + 1))}"])


def generated(seed):
    choose = random.Random(seed).choice
    lines = [ENTRY.format(calls="; ".join(f"call f{each}_0" for each in range(FUNCTIONS)))]
    for function in range(FUNCTIONS):
        for block in range(BLOCKS):
            body = [statement(choose) for _ in range(choose(range(5)))]
            lines += [f"f{function}_{block}:", *body, transfer(choose, function, block)]
        lines.append(f"f{function}_{BLOCKS}: addsd xmm0, xmm1; ret")
    return "\n".join([*lines, f"f{FUNCTIONS}_0: ret", ""])


@pytest.mark.parametrize("seed", range(6))
def test_flags_and_counts_are_those_of_the_native_run(seed):
    Path("flow.s").write_text(generated(seed))
    program = compile_program("gcc", "random_flow.c", "flow.s", "-O2",
                              "-pie" if seed % 2 else "-no-pie")
    result = build.run(program, env=EXACT)
    native, counted = result.stderr.splitlines()
    [row] = rows_in(result.stdout)
    assert counted == native
    assert (row.type, row.flops) == ("EXACT", int(native.split()[1]))
    assert row.flops > 10000
