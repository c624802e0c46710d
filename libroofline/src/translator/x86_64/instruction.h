/* One decoded instruction, and what it does to the flow of control. */
#ifndef ROOFLINE_X86_64_INSTRUCTION_H
#define ROOFLINE_X86_64_INSTRUCTION_H

#include "machine.h"
#include "translator/trace.h"

#include <Zydis/Zydis.h>

struct instruction {
    uintptr_t address;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    enum flow flow;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* False if the `available` bytes at `code` start with nothing that Zydis knows. */
bool instruction_decode(struct instruction *instruction, const void *code, size_t available);

/* The length alone of the instruction at `code`, or 0. */
size_t instruction_length(const void *code, size_t available);

uintptr_t instruction_end(const struct instruction *instruction);

/* False for a jump or call through a register or memory. */
bool instruction_is_direct(const struct instruction *instruction);

/* Where a direct branch, jump or call goes. Linkers put 0 for a weak function that is absent. */
uintptr_t instruction_target(const struct instruction *instruction);

/* False for `loop` and `jrcxz`, which reach only 127 bytes. */
bool instruction_has_long_form(const struct instruction *branch);

/* Which arithmetic flags the instruction overwrites without reading any. */
enum dead_flags { FLAGS_LIVE, FLAGS_DEAD_BUT_CARRY, FLAGS_DEAD };
enum dead_flags instruction_dead_flags(const struct instruction *instruction);

/* A register that it overwrites without reading it and with no chance of a fault, or NONE. */
ZydisRegister instruction_dead_register(const struct instruction *instruction);

/* The operand that is addressed from the instruction pointer, or NULL. */
const ZydisDecodedOperand *instruction_relative_operand(const struct instruction *instruction);
uintptr_t instruction_relative_address(const struct instruction *instruction);

/* The registers that it reads, writes or addresses with, openly or not. */
register_set instruction_registers(const struct instruction *instruction);

/* Empty for any but a general register. */
register_set register_bit(ZydisRegister name);

/* A register outside `used`, or one that compilers use least if there is none. */
ZydisRegister spare_register(register_set used);

/* A register that could address the instruction's memory operand, and isn't `barred`. */
ZydisRegister instruction_spare_register(const struct instruction *instruction,
                                         ZydisRegister preferred, register_set barred);

#endif
