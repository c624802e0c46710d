/* The effect of one instruction on the state. Whatever isn't understood loses what it writes. */
#ifndef MPIDBG_STACK_X86_64_TRANSFER_H
#define MPIDBG_STACK_X86_64_TRANSFER_H

#include "state.h"

#include <Zydis/Zydis.h>

struct instruction {
    /* The address of the instruction after it. */
    uint64_t end;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* For any instruction but a call, a jump or a return. */
void transfer(struct state *state, const struct instruction *instruction);

/* Where a call or a jump leads. */
struct value branch_target(const struct state *state, const struct instruction *instruction);

#endif
