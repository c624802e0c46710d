#include "lookup.h"

#include "counting.h"
#include "fragment.h"
#include "spill.h"
#include "translator/context.h"

int emit_lookup_frame(struct trace_builder *builder, int stack_change)
{
    int lowered = RED_ZONE_BYTES - stack_change;
    emit_add(&builder->code, REG(RSP), -lowered);
    /* A stack that overflows does so here. */
    builder_note_fault_point(builder, 0, lowered);
    emit_push(&builder->code, REG(RCX));
    builder_note_fault_point(builder, 0, lowered + (int)sizeof(uintptr_t));
    emit_push(&builder->code, REG(R11));
    return LOOKUP_STACKED_BYTES - stack_change;
}

static void emit_drop_frame(struct emitter *code)
{
    emit_pop(code, REG(R11));
    emit_restore_from_stack(code, REG(RCX));
}

ZydisRegister dead_at(const struct trace_entry *to)
{
    return to->latest->machine.ignores_flags ? REG(NONE) : REG(RCX);
}

void emit_hit(struct emitter *code, counter_id counter, const struct trace_entry *to)
{
    if (counter != NO_COUNTER)
        emit_count_anywhere(code, counter, dead_at(to));
    emit_drop_frame(code);
    emit_jump(code, ZYDIS_MNEMONIC_JMP, to->entry_pc);
}

void emit_miss(struct emitter *code, enum exit_kind kind, enum mode mode, uintptr_t detail)
{
    emit_store(code, offsetof(struct context, target), REG(R11));
    emit_drop_frame(code);
    emit_exit(code, kind, (struct place){0, mode}, detail);
}

void table_fill(_Atomic uintptr_t *entries, size_t count, uintptr_t miss)
{
    for (size_t i = 0; i < count; i++)
        atomic_init(&entries[i], miss);
}

void table_add_landing(_Atomic uintptr_t *entry, counter_id counter, const struct trace_entry *to)
{
    struct emitter code = fragment_begin(LANDING_ALIGNMENT);
    struct forward_branch is_ours = emit_branch_if_r11_is(&code, to->place.address);
    emit_jump(&code, ZYDIS_MNEMONIC_JMP, *entry);
    emit_arrival(&code, is_ours);
    emit_hit(&code, counter, to);
    if (fragment_commit(&code, to->latest))
        *entry = code.address;
}

struct emitter room_at(uintptr_t address, size_t size)
{
    return (struct emitter){.bytes = cache_writable(address), .capacity = size, .address = address};
}
