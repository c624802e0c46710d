#include "superblock.h"

#include <string.h>

static void take(struct superblock *superblock, const struct instruction *instruction)
{
    memcpy(superblock->bytes + superblock->length, instruction->bytes, instruction->decoded.length);
    superblock->length += instruction->decoded.length;
    superblock->registers |= instruction_registers(instruction);
    superblock->count++;
}

/* A branch back on a comparison of reals is most often a `continue`, and soon falls through. */
static bool compares_reals(const struct instruction *instruction)
{
    return instruction_dead_flags(instruction) == FLAGS_DEAD &&
           instruction->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           !register_bit(instruction->operands[0].reg.value);
}

static bool closes_loop(const struct superblock *superblock, uintptr_t start)
{
    const struct instruction *instruction = &superblock->instructions[superblock->count - 1];
    bool can_repeat = instruction->flow == FLOW_JUMP ||
                      (instruction->flow == FLOW_BRANCH && instruction_has_long_form(instruction));
    return can_repeat && instruction_is_direct(instruction) &&
           instruction_target(instruction) == start &&
           (superblock->count == 1 || !compares_reals(instruction - 1));
}

bool superblock_decode(struct superblock *superblock, uintptr_t address,
                       const struct code_range *range)
{
    superblock->count = superblock->length = superblock->registers = 0;
    superblock->is_loop = false;
    superblock->may_change = !range->is_stable;
    superblock->stable_around = range->is_stable ? range->span : (struct span){0};

    size_t branches = 0;
    while (superblock->count < MAX_SUPERBLOCK_INSTRUCTIONS && branches < MAX_SUPERBLOCK_BRANCHES) {
        struct instruction *next = &superblock->instructions[superblock->count];
        uintptr_t at = address + superblock->length;
        if (at >= range->span.end ||
            !instruction_decode(next, at_address(at), range->code_end - at) ||
            next->flow == FLOW_UNSUPPORTED)
            break;
        /* Nothing is known of the next range, so an instruction that lies in both goes alone. */
        bool straddles = instruction_end(next) > range->span.end;
        if (straddles && superblock->count > 0)
            break;
        take(superblock, next);
        superblock->may_change |= straddles;
        superblock->is_loop = !superblock->may_change && closes_loop(superblock, address);
        branches += next->flow == FLOW_BRANCH;
        bool goes_on =
            next->flow == FLOW_ONWARD ||
            (next->flow == FLOW_BRANCH && !superblock->may_change && !superblock->is_loop);
        if (!goes_on)
            break;
    }
    return superblock->count > 0;
}

/* The flags matter as much before it as after it. */
static bool passes_flags_on(const struct instruction *instruction)
{
    const ZydisAccessedFlags *flags = instruction->decoded.cpu_flags;
    return instruction->flow == FLOW_ONWARD && !(flags && flags->tested) &&
           instruction_dead_flags(instruction) != FLAGS_DEAD;
}

bool superblock_ignores_flags(const struct superblock *superblock)
{
    for (size_t i = 0; i < superblock->count && !superblock->may_change; i++)
        if (!passes_flags_on(&superblock->instructions[i]))
            return instruction_dead_flags(&superblock->instructions[i]) == FLAGS_DEAD;
    return false;
}

bool code_ignores_flags(uintptr_t address, struct span readable)
{
    enum { MAX_INSTRUCTIONS = 12 };
    struct instruction next;
    for (int i = 0; i < MAX_INSTRUCTIONS && span_holds(readable, address); i++) {
        if (!instruction_decode(&next, at_address(address), readable.end - address))
            return false;
        if (!passes_flags_on(&next))
            return instruction_dead_flags(&next) == FLAGS_DEAD;
        address = instruction_end(&next);
    }
    return false;
}
