/* Writes instructions. Knows nothing of what they are for. */
#ifndef ROOFLINE_X86_64_EMIT_H
#define ROOFLINE_X86_64_EMIT_H

#include "instruction.h"

#define REG(name) ZYDIS_REGISTER_##name

/* After a failure an emitter writes no more, so check once at the end. */
struct emitter {
    uint8_t *bytes;
    size_t length;
    size_t capacity;
    /* Where `bytes` will run. */
    uintptr_t address;
    bool failed;
};

struct operand {
    ZydisEncoderOperand encoded;
    /* A segment's prefix, or 0. */
    ZydisInstructionAttributes segment;
};

struct operand in_register(ZydisRegister name);
struct operand immediate(uint64_t value);
/* These three operands are 8 bytes wide. */
struct operand in_memory(ZydisRegister base, int64_t displacement);
struct operand in_array(ZydisRegister base, ZydisRegister index, uint8_t scale,
                        int64_t displacement);
struct operand at_gs(size_t offset);
struct operand resized(struct operand memory, uint16_t bytes);

/* As in EMIT(code, MOV, in_register(REG(RAX)), immediate(1)): Intel's order, destination first. */
#define EMIT(code, mnemonic, ...) EMIT_AS(code, ZYDIS_MNEMONIC_##mnemonic, __VA_ARGS__)
#define EMIT_AS(code, mnemonic, ...)                                                               \
    emit(code, mnemonic, (const struct operand[]){__VA_ARGS__},                                    \
         sizeof((const struct operand[]){__VA_ARGS__}) / sizeof(struct operand))
#define EMIT_BARE(code, mnemonic) emit(code, ZYDIS_MNEMONIC_##mnemonic, NULL, 0)
void emit(struct emitter *code, ZydisMnemonic mnemonic, const struct operand *operands,
          size_t count);

uintptr_t emit_here(const struct emitter *code);
void emit_data(struct emitter *code, const void *data, size_t size);
void emit_nops(struct emitter *code, size_t size);
void emit_alignment(struct emitter *code, size_t alignment);

/* Pads, so that one store can change `size` bytes that lie `offset` bytes on. */
void emit_patch_site(struct emitter *code, size_t offset, size_t size);

/*
 * Pads for a jump or branch of `size` bytes, with any comparison that the processor fuses to it.
 * Its distance is a patch site. Skylake and its derivatives also don't cache the decoded form of
 * one that crosses or ends at a 32-byte boundary (the JCC erratum), which can halve a loop's speed.
 */
void emit_branch_site(struct emitter *code, size_t size);
extern bool emit_avoids_jcc_erratum;
enum { NEAR_BRANCH_BYTES = 6 };

/* These write the commonest instructions directly, as Zydis's encoder takes ten times as long. */
void emit_load(struct emitter *code, ZydisRegister to, size_t gs_offset);
void emit_store(struct emitter *code, size_t gs_offset, ZydisRegister from);
void emit_store_byte(struct emitter *code, size_t gs_offset, uint8_t value);
void emit_constant(struct emitter *code, ZydisRegister to, uint64_t value);
/* Changes every arithmetic flag. Intel's processors take a micro-operation less than for `inc`. */
void emit_add_in_memory(struct emitter *code, size_t gs_offset, int8_t amount);
/* Changes all of them but the carry. */
void emit_increment(struct emitter *code, size_t gs_offset);
/* Changes no flag. */
void emit_add(struct emitter *code, ZydisRegister sum, int32_t amount);
void emit_push(struct emitter *code, ZydisRegister from);
void emit_push_constant(struct emitter *code, int32_t value);
void emit_pop(struct emitter *code, ZydisRegister to);
/* With the stack pointer as its base. */
void emit_load_from_stack(struct emitter *code, ZydisRegister to, int32_t offset);
void emit_store_to_stack(struct emitter *code, int32_t offset, ZydisRegister from);

/* As in EMIT_BYTES(code, 0x41, 0x5b), for an instruction that is always the same. */
#define EMIT_BYTES(code, ...)                                                                      \
    emit_data(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* A jump or branch with a 32-bit distance. */
void emit_jump(struct emitter *code, ZydisMnemonic mnemonic, uintptr_t destination);

/* A call to the address that is stored at `pointer`. */
void emit_call_through(struct emitter *code, uintptr_t pointer);

/* A branch to code that is yet to be written, where emit_arrival() completes it. */
struct forward_branch {
    size_t end;
    size_t distance_bytes;
};
struct forward_branch emit_forward(struct emitter *code, ZydisMnemonic mnemonic);
struct forward_branch emit_short_forward(struct emitter *code, ZydisMnemonic mnemonic);
/* The program's own conditional branch, with a 32-bit distance that can be patched. */
struct forward_branch emit_copy_of_branch(struct emitter *code, const struct instruction *branch);
/* For the program's own `loop` or `jrcxz`, which have no long form. */
struct forward_branch emit_copy_of_short_branch(struct emitter *code,
                                                const struct instruction *branch);
void emit_arrival(struct emitter *code, struct forward_branch branch);
void emit_aim(struct emitter *code, struct forward_branch branch, uintptr_t destination);

/* Pushes the 8 bytes that are to be written after emit_arrival(). */
struct forward_branch emit_push_of_later_data(struct emitter *code);

struct forward_branch emit_branch_if_rcx_is_zero(struct emitter *code);

/*
 * Changes RCX, and not the flags. `name` is neither RCX nor RSP. The distance has 8 bits, and a
 * jump can replace the first instruction.
 */
struct forward_branch emit_branch_if_equal(struct emitter *code, ZydisRegister name,
                                           uint64_t value);
enum { MAX_BRANCH_IF_EQUAL_BYTES = 16 };

/* False if the instruction has a relative operand that is out of reach from here. */
bool emit_can_copy(const struct emitter *code, const struct instruction *instruction);
void emit_copy(struct emitter *code, const struct instruction *instruction);

/* The instruction with `[base]` in place of its relative operand, or for NONE `[its address]`. */
void emit_copy_with_base(struct emitter *code, const struct instruction *instruction,
                         ZydisRegister base);

/*
 * Loads R11 with where an indirect jump or call goes, while the stack pointer is so many bytes
 * lower than the program's. `base` holds the address of a relative operand, or is NONE if that is
 * in reach.
 */
void emit_load_target(struct emitter *code, const struct instruction *transfer, ZydisRegister base,
                      int32_t stack_lowered);

#endif
