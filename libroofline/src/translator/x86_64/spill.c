#include "spill.h"

static size_t slot_of(ZydisRegister name)
{
    return offsetof(struct machine_context, spilled) + sizeof(uint64_t) * (name - REG(RAX));
}

void emit_spill(struct emitter *code, ZydisRegister name)
{
    emit_store(code, slot_of(name), name);
}

void emit_restore(struct emitter *code, ZydisRegister name)
{
    emit_load(code, name, slot_of(name));
}

void emit_spill_to_stack(struct emitter *code, ZydisRegister name)
{
    emit_add(code, REG(RSP), -RED_ZONE_BYTES);
    emit_push(code, name);
}

void emit_restore_from_stack(struct emitter *code, ZydisRegister name)
{
    emit_pop(code, name);
    emit_add(code, REG(RSP), RED_ZONE_BYTES);
}

void emit_spill_flags(struct emitter *code)
{
    emit_spill(code, REG(RAX));
    EMIT_BARE(code, LAHF);
    EMIT(code, SETO, in_register(REG(AL)));
}

void emit_restore_flags(struct emitter *code)
{
    /* Overflows exactly if AL is 1. SAHF sets the other five. */
    EMIT(code, ADD, in_register(REG(AL)), immediate(INT8_MAX));
    EMIT_BARE(code, SAHF);
    emit_restore(code, REG(RAX));
}
