/*
 * A forward dataflow analysis over machine code, from a function's entry to the instruction where
 * its frame stands. It follows every branch, into cold parts and through tail calls too.
 */
#ifndef MPIDBG_STACK_X86_64_FLOW_H
#define MPIDBG_STACK_X86_64_FLOW_H

#include "stack/arguments.h"
#include "state.h"

struct flow_result {
    /* Before the frame's instruction. */
    struct state state;
    /* Where that instruction leads, if it is a call. */
    struct value callee;
};

/* False if no path reaches the frame's instruction, or if some path can't be followed. */
bool flow_analyse(const struct modules *modules, const struct argument arguments[],
                  mpid_address_t entry, const struct state *at_entry, const struct frame *frame,
                  struct flow_result *result);

/* The address that a value stands for, by the target's memory as it is now. 0 if unknown. */
mpid_address_t flow_resolve(struct memory *memory, const struct argument arguments[],
                            const struct value *value);

#endif
