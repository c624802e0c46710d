/* The types and inline functions that the translator's core needs from a processor. */
#ifndef ROOFLINE_X86_64_MACHINE_H
#define ROOFLINE_X86_64_MACHINE_H

#include "translator/x86_64/gate.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

#define CONTEXT_REGISTER_NAME "the GS segment"

enum {
    PAGE_BYTES = 4096,
    SYSCALL_BYTES = 2,
    GENERAL_REGISTER_COUNT = 16,
    NEAR_JUMP_BYTES = 5,
    SHORT_JUMP_BYTES = 2,
    /* Jumps within the cache have 32 bits. */
    MAX_CACHE_MEGABYTES = 1024,
};

/* General registers, a bit each by the processor's numbering. */
typedef uint16_t register_set;

/* The start of a thread's context. It is at the GS base, so copies reach it with no register. */
struct machine_context {
    struct context *self;
    /* The frame of the gate that has `vectors`, or NULL. */
    const struct gate_frame *_Atomic vectors_owner;
    /* Not on the stack, as the program may be using its red zone. */
    uint64_t spilled[GENERAL_REGISTER_COUNT];
    /* The table through which a runtime returns to the program, as returns.c addresses it. */
    uintptr_t return_table;
    alignas(64) uint8_t vectors[GATE_MAX_VECTOR_BYTES];
};
_Static_assert(offsetof(struct machine_context, vectors_owner) == GATE_OWNER_OFFSET &&
                   offsetof(struct machine_context, vectors) == GATE_VECTORS_OFFSET,
               "gate.S reads these");

/* The processor's part of a translation. */
struct machine_translation {
    /* What jumps at its head and at its second entry replace. head.h describes those. */
    uint8_t head_bytes[NEAR_JUMP_BYTES], second_entry_bytes[SHORT_JUMP_BYTES];
    bool has_second_entry;
    /* The offset of the card that is marked wherever a thread is in the trace, or 0. */
    uint16_t card;
    /* The number of the register in which a loop keeps its counter. */
    uint8_t held_register;
    /* Its code overwrites the arithmetic flags before it reads any. */
    bool ignores_flags;
};

/* Only for a thread that has just come from the cache. */
static inline struct context *context_current(void)
{
    struct context *context;
    __asm__ volatile("mov %%gs:0, %0" : "=r"(context));
    return context;
}

/* A failure is a negative errno. */
static inline long kernel_call(long number, const uint64_t arguments[6])
{
    register uint64_t fourth __asm__("r10") = arguments[3];
    register uint64_t fifth __asm__("r8") = arguments[4];
    register uint64_t sixth __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                       "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

#endif
