/* Chooses and decodes the instructions that become one trace. */
#ifndef ROOFLINE_X86_64_SUPERBLOCK_H
#define ROOFLINE_X86_64_SUPERBLOCK_H

#include "instruction.h"
#include "translator/code_map.h"

enum { MAX_SUPERBLOCK_INSTRUCTIONS = 256, MAX_SUPERBLOCK_BRANCHES = 8 };

/* A superblock is entered only at its start, and goes on past branches that aren't taken. */
struct superblock {
    struct instruction instructions[MAX_SUPERBLOCK_INSTRUCTIONS];
    size_t count;
    uint8_t bytes[MAX_SUPERBLOCK_INSTRUCTIONS * ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t length;
    register_set registers;
    /* Its last instruction leads back to its first. */
    bool is_loop;
    /* It may be rewritten unseen. Then it ends at its first branch, as new code follows one. */
    bool may_change;
    /* The code around it that is still as its file has it. */
    struct span stable_around;
};

/* False if the first instruction can't be copied. */
bool superblock_decode(struct superblock *superblock, uintptr_t address,
                       const struct code_range *range);

/* True if the arithmetic flags make no difference to it, or to what follows it. */
bool superblock_ignores_flags(const struct superblock *superblock);

/* The same for code that has not been decoded, as far as its first few instructions tell. */
bool code_ignores_flags(uintptr_t address, struct span readable);

#endif
