#include "state.h"

#include <string.h>

static const struct value unknown;

struct value value_narrowed(struct value value, int size)
{
    if (size >= value.size)
        return value;
    value.size = (uint8_t)size;
    return size == sizeof(int32_t) && is_argument(&value) ? value : unknown;
}

struct value value_meet(struct value a, struct value b)
{
    if (a.kind != b.kind || a.number != b.number || a.loads != b.loads ||
        memcmp(a.offsets, b.offsets, sizeof a.offsets) != 0)
        return unknown;
    return value_narrowed(a, b.size);
}

static bool lower(struct value *value, struct value other)
{
    struct value met = value_meet(*value, other);
    bool has_changed = met.kind != value->kind || met.size != value->size;
    *value = met;
    return has_changed;
}

static const struct slot *slot_at(const struct state *state, int64_t offset)
{
    for (int i = 0; i < state->slot_count; i++)
        if (state->slots[i].offset == offset)
            return &state->slots[i];
    return NULL;
}

static void remove_slot(struct state *state, int index)
{
    state->slots[index] = state->slots[--state->slot_count];
}

static bool meet_slots(struct state *state, const struct state *other)
{
    bool has_changed = false;
    for (int i = state->slot_count - 1; i >= 0; i--) {
        struct slot *slot = &state->slots[i];
        const struct slot *twin = slot_at(other, slot->offset);
        has_changed |= lower(&slot->value, twin ? twin->value : unknown);
        has_changed |= twin && twin->is_pushed && !slot->is_pushed;
        slot->is_pushed |= twin && twin->is_pushed;
        if (slot->value.kind == VALUE_UNKNOWN)
            remove_slot(state, i);
    }
    return has_changed;
}

bool state_meet(struct state *state, const struct state *other)
{
    int64_t lowest_escaped = state->lowest_escaped;
    bool parameters_escaped = state->parameters_escaped;
    bool has_changed = meet_slots(state, other);
    /* Other registers let a stack address escape as soon as they get one. */
    if (value_meet(state->registers[RBP], other->registers[RBP]).kind == VALUE_UNKNOWN) {
        state_escape(state, state->registers[RBP]);
        state_escape(state, other->registers[RBP]);
    }
    for (int i = 0; i < REGISTER_COUNT; i++)
        has_changed |= lower(&state->registers[i], other->registers[i]);
    if (other->lowest_escaped < state->lowest_escaped)
        state->lowest_escaped = other->lowest_escaped;
    state->parameters_escaped |= other->parameters_escaped;
    if (state->compared != other->compared && state->compared != 0) {
        state->compared = 0;
        has_changed = true;
    }
    return has_changed || state->lowest_escaped != lowest_escaped ||
           state->parameters_escaped != parameters_escaped;
}

struct value state_load(const struct state *state, int64_t offset, int size)
{
    const struct slot *slot = slot_at(state, offset);
    return slot ? value_narrowed(slot->value, size) : unknown;
}

void state_store(struct state *state, int64_t offset, int size, struct value value, bool is_pushed)
{
    for (int i = state->slot_count - 1; i >= 0; i--) {
        const struct slot *slot = &state->slots[i];
        if (slot->offset < offset + size && offset < slot->offset + slot->value.size)
            remove_slot(state, i);
    }
    value = value_narrowed(value, size);
    /* Addresses are kept for the sake of jump tables, and leave most of the room to arguments. */
    bool is_kept = is_argument(&value) ? state->slot_count < MAX_SLOTS
                                       : value.kind == VALUE_ADDRESS && value.loads == 0 &&
                                             state->slot_count < MAX_SLOTS / 2;
    if (is_kept && offset == (int32_t)offset)
        state->slots[state->slot_count++] = (struct slot){(int32_t)offset, is_pushed, value};
}

void state_escape(struct state *state, struct value value)
{
    if (value.kind != VALUE_STACK)
        return;
    state->parameters_escaped |= value.number >= 0;
    if (value.number < state->lowest_escaped)
        state->lowest_escaped = value.number;
}

/* An object's size is unknown, so all above its start counts as a part of it. */
void state_forget_escaped(struct state *state)
{
    for (int i = state->slot_count - 1; i >= 0; i--) {
        int32_t offset = state->slots[i].offset;
        if (offset >= 0 ? state->parameters_escaped : offset >= state->lowest_escaped)
            remove_slot(state, i);
    }
}

void state_forget_volatile(struct state *state)
{
    const struct value *top = &state->registers[RSP];
    state_forget_escaped(state);
    for (int i = state->slot_count - 1; i >= 0; i--)
        if (state->slots[i].is_pushed ||
            (top->kind == VALUE_STACK && state->slots[i].offset < top->number))
            remove_slot(state, i);
    for (int i = 0; i < REGISTER_COUNT; i++)
        if (i != RSP && !is_callee_saved(i))
            state->registers[i] = unknown;
    state->compared = 0;
}

struct state state_at_entry(void)
{
    return (struct state){
        .registers[RSP] = {.number = ENTRY_STACK_OFFSET, .kind = VALUE_STACK, .size = WORD}};
}

struct state state_for_callee(const struct state *caller)
{
    struct state callee = state_at_entry();
    const struct value *top = &caller->registers[RSP];
    for (int i = 0; i < REGISTER_COUNT; i++)
        if (!is_callee_saved(i) && is_argument(&caller->registers[i]))
            callee.registers[i] = caller->registers[i];
    for (int i = 0; top->kind == VALUE_STACK && i < caller->slot_count; i++) {
        const struct slot *slot = &caller->slots[i];
        if (slot->is_pushed && is_argument(&slot->value) && slot->offset >= top->number)
            state_store(&callee, slot->offset - top->number, slot->value.size, slot->value, false);
    }
    return callee;
}
