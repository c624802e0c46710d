#include "source_check.h"

#include "spill.h"

#include <string.h>

static void emit_restore_pair(struct emitter *code)
{
    emit_restore(code, REG(RCX));
    emit_restore(code, REG(R11));
}

/* The program may have turned on the processor's checks of alignment, as HotSpot does. */
static size_t aligned_piece(uintptr_t address, size_t most)
{
    size_t size = sizeof(uint64_t);
    while (size > most || address % size != 0)
        size /= 2;
    return size;
}

static void emit_comparison(struct trace_builder *builder, size_t offset, size_t size,
                            uintptr_t differs)
{
    struct emitter *code = &builder->code;
    uint64_t expected = 0;
    memcpy(&expected, builder->superblock->bytes + offset, size);
    emit_constant(code, REG(RCX), builder->trace->place.address + offset);
    builder_note_fault_point(builder, register_bit(REG(RCX)) | register_bit(REG(R11)), 0);
    EMIT_AS(code, size < sizeof(uint32_t) ? ZYDIS_MNEMONIC_MOVZX : ZYDIS_MNEMONIC_MOV,
            in_register(size < sizeof(uint64_t) ? REG(R11D) : REG(R11)),
            resized(in_memory(REG(RCX), 0), (uint16_t)size));
    struct forward_branch is_same = emit_branch_if_equal(code, REG(R11), expected);
    emit_jump(code, ZYDIS_MNEMONIC_JMP, differs);
    emit_arrival(code, is_same);
}

void emit_source_check(struct trace_builder *builder, const struct translation *alternative)
{
    struct emitter *code = &builder->code;
    struct place place = builder->trace->place;
    struct forward_branch start = emit_short_forward(code, ZYDIS_MNEMONIC_JMP);
    uintptr_t differs = emit_here(code);
    emit_restore_pair(code);
    /* The alternative's head has been patched, so it is entered after that. */
    if (alternative)
        emit_jump(code, ZYDIS_MNEMONIC_JMP, alternative->head + NEAR_JUMP_BYTES);
    else
        emit_exit(code, EXIT_SUSPECT, place, 0);

    emit_arrival(code, start);
    emit_spill(code, REG(RCX));
    emit_spill(code, REG(R11));
    for (size_t offset = 0, size; offset < builder->superblock->length; offset += size) {
        size = aligned_piece(place.address + offset, builder->superblock->length - offset);
        emit_comparison(builder, offset, size, differs);
    }
    emit_restore_pair(code);
}
