/*
 * What is known at one instruction, on every path that leads to it: which registers and stack slots
 * hold the MPI call's arguments. Stack offsets count from the canonical frame address (CFA), which
 * is the stack pointer before the call that made the frame.
 */
#ifndef MPIDBG_STACK_X86_64_STATE_H
#define MPIDBG_STACK_X86_64_STATE_H

#include "registers.h"

#include <stdint.h>

enum { MAX_LOADS = 3, MAX_SLOTS = 24, WORD = 8, ENTRY_STACK_OFFSET = -WORD };

enum value_kind {
    VALUE_UNKNOWN,
    /* `number` is the argument's position. */
    VALUE_ARGUMENT,
    /* `number` is an offset from the CFA. */
    VALUE_STACK,
    /* `number` is an address. */
    VALUE_ADDRESS,
    /* `number` is a jump table's address. An entry is relative to it, and a target is not. */
    VALUE_TABLE_ENTRY,
    VALUE_TABLE_TARGET,
};

struct value {
    int64_t number;
    uint8_t kind;
    /* The low bytes that are intact: 4 or 8. */
    uint8_t size;
    /* A chain of pointers that was followed from an argument or an address, to find a callee. */
    uint8_t loads;
    int32_t offsets[MAX_LOADS];
};

struct slot {
    int32_t offset;
    /* It is an argument for the next call, whose callee may overwrite it. */
    bool is_pushed;
    struct value value;
};

struct state {
    struct value registers[REGISTER_COUNT];
    /* Pointers to the locals from this offset up may exist. 0 if there is none. */
    int64_t lowest_escaped;
    bool parameters_escaped;
    /* The latest constant that something was compared with, which bounds a jump table. */
    uint32_t compared;
    int slot_count;
    struct slot slots[MAX_SLOTS];
};

static inline bool is_argument(const struct value *value)
{
    return value->kind == VALUE_ARGUMENT && value->loads == 0;
}

/* What is left of a value in its low `size` bytes. */
struct value value_narrowed(struct value value, int size);

/* What two values have in common. */
struct value value_meet(struct value a, struct value b);

/* Keeps in `state` what is also true in `other`. Returns whether that changed it. */
bool state_meet(struct state *state, const struct state *other);

struct value state_load(const struct state *state, int64_t offset, int size);
void state_store(struct state *state, int64_t offset, int size, struct value value, bool is_pushed);

/* Notes that a value may now be anywhere. That matters if it points into the stack. */
void state_escape(struct state *state, struct value value);

/* For a write through an unknown pointer. */
void state_forget_escaped(struct state *state);

/* For a call: forgets all that a callee may change. */
void state_forget_volatile(struct state *state);

/* The state at a function's entry, with nothing known but the stack pointer. */
struct state state_at_entry(void);

/* The state at a callee's entry, from that at the call. */
struct state state_for_callee(const struct state *caller);

#endif
