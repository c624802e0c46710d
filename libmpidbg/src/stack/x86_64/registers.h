/* The general registers by their DWARF numbers, and their roles in the System V ABI. */
#ifndef MPIDBG_STACK_X86_64_REGISTERS_H
#define MPIDBG_STACK_X86_64_REGISTERS_H

#include <stdbool.h>

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    REGISTER_COUNT
};

static inline bool is_callee_saved(int number)
{
    return number == RBX || number == RBP || number >= R12;
}

#endif
