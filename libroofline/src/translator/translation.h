/* What the core and the processor's folder share about a copy. All of it is in the cache's data. */
#ifndef ROOFLINE_TRANSLATOR_TRANSLATION_H
#define ROOFLINE_TRANSLATOR_TRANSLATION_H

#include "translator/counters.h"
#include "translator/machine.h"
#include "translator/trace.h"

#include <stdatomic.h>

/* An instruction in the cache from which the program's own state can be recovered. */
struct fault_point {
    /* From the translation's head. */
    uint32_t offset;
    /* The counter that already covers the instruction, or NO_COUNTER. */
    counter_id too_early;
    /* Covers what has run, from `first` up to the instruction. It is made when first needed. */
    _Atomic counter_id instead;
    uint8_t first, instruction;
    register_set spilled;
    /* How far added code has lowered the stack pointer. */
    uint8_t stack_lowered;
};

struct translation {
    struct trace trace;
    /* Its first instruction, which can be patched into a jump. */
    uintptr_t head;
    uint32_t length;
    /* The offset of its EXIT_SUSPECT. */
    uint32_t suspect_exit;
    /* The offset of the link of its last instruction, if that is its one way out. Else 0. */
    uint32_t only_link;
    /* In the order of their offsets. */
    struct fault_point *points;
    /* The program's bytes that it was made from. */
    const uint8_t *source;
    uint16_t point_count, source_length;
    /* The counter that a loop keeps in a register, or NO_COUNTER. */
    counter_id held_counter;
    enum role role;
    /* It compares its source with the program's bytes each time that it runs. */
    bool checks_itself;
    /* How many earlier translations it tries when they differ. */
    uint8_t alternatives;
    struct machine_translation machine;
};

/* A place that has been translated, once or more. */
struct trace_entry {
    struct place place;
    /* The head of its first translation, which always leads to the latest. Links go here. */
    uintptr_t entry_pc;
    const struct translation *_Atomic latest;
    atomic_bool is_suspect;
    struct trace_entry *next_in_bucket, *next_in_area;
};

/* One target of an indirect jump or call. */
struct edge {
    uintptr_t target;
    counter_id counter;
    /* The thread gets there without the dispatcher. */
    bool is_cached;
    /* A runtime calls the program back. */
    bool is_callback;
    /* One of this library's wrappers passes a call on, for whoever has called it. */
    bool is_forwarded;
    struct edge *next;
};

/* An indirect jump or call. */
struct branch_site {
    const struct translation *from;
    /* The first instruction of its block. */
    uint8_t first;
    bool is_counted;
    /* It goes through a slot at a fixed address, as a call to another module's function does. */
    bool is_by_name;
    struct edge *_Atomic edges;
};

/* The mode that code runs in, when it is reached from `mode`. */
static inline enum mode role_mode(enum role role, enum mode mode)
{
    if (role == ROLE_OPENMP || role == ROLE_MPI)
        return MODE_RUNTIME;
    bool leaves_runtime = role == ROLE_PROGRAM || role == ROLE_SAMPLER;
    return mode == MODE_RUNTIME && leaves_runtime ? MODE_PROGRAM : mode;
}

static inline bool role_is_counted(enum role role, enum mode mode)
{
    return mode != MODE_RUNTIME && role != ROLE_SAMPLER && role != ROLE_LOADER;
}

#endif
