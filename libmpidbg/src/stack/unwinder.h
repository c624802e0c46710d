/* Unwinds the target's threads with libdwfl. */
#ifndef MPIDBG_STACK_UNWINDER_H
#define MPIDBG_STACK_UNWINDER_H

#include "modules.h"
#include "process.h"

enum { MAX_FRAMES = 1024, FRAME_REGISTERS = 16 };

struct frame {
    mpid_address_t pc;
    /* It stands at `pc`, and has made no call: the innermost frame, or one that took a signal. */
    bool is_interrupted;
    /* NULL for code in no module. */
    struct module *module;
    /* On x86-64, by DWARF number, with a bit in `known` for each that could be restored. */
    uint64_t registers[FRAME_REGISTERS];
    uint32_t known;
};

/* Innermost first, and never empty. */
struct stack {
    struct frame *items;
    size_t count, capacity;
    bool is_truncated;
};

struct unwinder {
    struct memory *memory;
    struct threads threads;
    bool out_of_memory;
    struct modules modules;
    /* False if libdwfl could open no file to tell the processor by. */
    bool is_attached;
};

/* Sets the process's unwinder if it isn't set yet. Returns an error code. */
int unwinder_open(mpid_process_handle_t *process);

/* Returns an error code. The stack's items are to be freed either way. */
int unwind(mpid_process_handle_t *process, int64_t thread, struct stack *stack);

/* An address within the instruction that the frame is executing. */
static inline mpid_address_t frame_instruction(const struct frame *frame)
{
    return frame->pc - !frame->is_interrupted;
}

static inline bool frame_has_role(const struct frame *frame, enum module_role role)
{
    return frame->module && frame->module->role == role;
}

static inline bool frame_knows(const struct frame *frame, int number)
{
    return frame->known >> number & 1;
}

#endif
