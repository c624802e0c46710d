/* Where a thread is in the program, and on whose behalf. */
#ifndef ROOFLINE_TRANSLATOR_PLACE_H
#define ROOFLINE_TRANSLATOR_PLACE_H

#include <stdbool.h>
#include <stdint.h>

/* Code is copied once for each mode that it runs in, so a copy never has to ask which it is. */
enum mode {
    MODE_PROGRAM,
    /* In OpenMP or MPI, or in anything that they have called. Nothing is counted. */
    MODE_RUNTIME,
    /* As MODE_PROGRAM, with the code that clients add. */
    MODE_INSTRUMENTED,
    MODE_COUNT,
};

struct place {
    uintptr_t address;
    enum mode mode;
};

/* The addresses from `start` up to `end`. */
struct span {
    uintptr_t start, end;
};

static inline bool span_holds(struct span span, uintptr_t address)
{
    return address >= span.start && address < span.end;
}

/* Addresses are numbers here: most are never read, and all are compared and offset. */
static inline void *at_address(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

#endif
