#include "lookup.h"

#include "counting.h"
#include "fragment.h"
#include "head.h"
#include "spill.h"
#include "translator/context.h"

int emit_lookup_frame(struct trace_builder *builder, int stack_change, ZydisRegister target)
{
    int lowered = RED_ZONE_BYTES - stack_change;
    emit_add(&builder->code, REG(RSP), -lowered);
    /* A stack that overflows does so here. */
    builder_note_fault_point(builder, 0, lowered);
    emit_push(&builder->code, REG(RCX));
    lowered += (int)sizeof(uintptr_t);
    if (target != REG(R11))
        return lowered;
    builder_note_fault_point(builder, 0, lowered);
    emit_push(&builder->code, REG(R11));
    return lowered + (int)sizeof(uintptr_t);
}

static void emit_drop_frame(struct emitter *code, ZydisRegister target)
{
    if (target == REG(R11))
        emit_pop(code, REG(R11));
    emit_restore_from_stack(code, REG(RCX));
}

ZydisRegister dead_at(const struct trace_entry *to)
{
    return to->latest->machine.ignores_flags ? REG(NONE) : REG(RCX);
}

void emit_jump_to_copy(struct emitter *code, struct hit hit)
{
    uintptr_t entry = entry_after_marking(hit.from ? hit.from->machine.card : 0, hit.to);
    if (entry == hit.to->entry_pc && hit.counter != NO_COUNTER)
        entry = entry_after_marking(card_offset(hit.counter), hit.to);
    emit_jump(code, ZYDIS_MNEMONIC_JMP, entry);
}

static void emit_hit(struct emitter *code, struct hit hit)
{
    if (hit.counter != NO_COUNTER) {
        emit_mark(code, hit.counter, hit.from);
        emit_count_marked(code, hit.counter, dead_at(hit.to));
    }
    emit_drop_frame(code, hit.target);
    emit_jump_to_copy(code, hit);
}

void emit_landing(struct emitter *code, struct hit hit, uintptr_t others)
{
    struct forward_branch is_ours = emit_branch_if_equal(code, hit.target, hit.to->place.address);
    emit_jump(code, ZYDIS_MNEMONIC_JMP, others);
    emit_arrival(code, is_ours);
    emit_hit(code, hit);
}

void emit_miss(struct emitter *code, ZydisRegister target, enum exit_kind kind, enum mode mode,
               uintptr_t detail)
{
    emit_store(code, offsetof(struct context, target), target);
    emit_drop_frame(code, target);
    emit_exit(code, kind, (struct place){0, mode}, detail);
}

void table_fill(_Atomic uintptr_t *entries, size_t count, uintptr_t miss)
{
    for (size_t i = 0; i < count; i++)
        atomic_init(&entries[i], miss);
}

void table_add_landing(_Atomic uintptr_t *entry, struct hit hit)
{
    struct emitter code = fragment_begin(LANDING_ALIGNMENT);
    emit_landing(&code, hit, *entry);
    if (fragment_commit(&code, hit.to->latest))
        *entry = code.address;
}

struct emitter room_at(uintptr_t address, size_t size)
{
    return (struct emitter){.bytes = cache_writable(address), .capacity = size, .address = address};
}
