/* What clients may know of traces and their counters. None of it changes, or is ever freed. */
#ifndef ROOFLINE_TRANSLATOR_TRACE_H
#define ROOFLINE_TRANSLATOR_TRACE_H

#include "translator/cost.h"
#include "translator/module.h"
#include "translator/place.h"

#include <stddef.h>

enum flow {
    FLOW_ONWARD,
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_SYSCALL,
    /* Always faults, so what follows may not be code. */
    FLOW_FAULT,
    /* A copy would not do what the original does. It is in no trace. */
    FLOW_UNSUPPORTED,
};

struct trace_instruction {
    struct cost cost;
    /* From the trace's address. */
    uint16_t offset;
    uint8_t length;
    /* An enum flow. */
    uint8_t flow;
    /* A branch, jump or call that holds its target, as the distance from its own end. */
    bool is_direct;
    int32_t distance;
};

/*
 * The copy of a superblock: consecutive instructions that are entered only at the first, and left
 * at any branch. Traces may overlap, and one address may have a trace for each mode.
 */
struct trace {
    struct place place;
    /* NULL for code that the program generated. */
    const struct module *module;
    size_t instruction_count;
    const struct trace_instruction *instructions;
};

enum counter_kind {
    /* Runs of the instructions from `first` up to `end`. */
    COUNTER_RUNS,
    /* The same, where the last is an indirect jump or call that went to `target`. */
    COUNTER_EDGE,
    /* Elements that the instruction `first` worked on, each at its cost's `per_element`. */
    COUNTER_ELEMENTS,
    /* Times that the thread went on past the trace's last instruction, a branch, not taking it. */
    COUNTER_FALL_THROUGH,
};

/*
 * An instruction has run as often as the sum of the COUNTER_RUNS and COUNTER_EDGE that cover it.
 * A branch was taken that often, less the runs of the next instruction or COUNTER_FALL_THROUGH.
 * Runtimes, the dynamic linker and this library have no counters.
 */
struct counter {
    const struct trace *trace;
    uintptr_t target;
    uint16_t first, end;
    /* An enum counter_kind. */
    uint8_t kind;
};

static inline uintptr_t trace_address_of(const struct trace *trace, size_t instruction)
{
    return trace->place.address + trace->instructions[instruction].offset;
}

/* Where a direct branch, jump or call goes. */
static inline uintptr_t trace_target_of(const struct trace *trace, size_t instruction)
{
    const struct trace_instruction *transfer = &trace->instructions[instruction];
    return trace_address_of(trace, instruction) + transfer->length +
           (uintptr_t)(intptr_t)transfer->distance;
}

#endif
