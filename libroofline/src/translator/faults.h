/* Takes a thread out of the middle of a trace, and tells where in the program a copy is. */
#ifndef ROOFLINE_TRANSLATOR_FAULTS_H
#define ROOFLINE_TRANSLATOR_FAULTS_H

#include "translator/translation.h"

struct fault {
    const struct translation *translation;
    struct fault_point *point;
};

/* False if `pc` is no fault point. Safe in a signal handler. */
bool fault_find(uintptr_t pc, struct fault *fault);

/* The place of the instruction that has not run. */
struct place fault_place(const struct fault *fault);

/* Makes the thread's counters say just what it has run of the trace. */
void fault_settle_counters(struct context *context, const struct fault *fault);

#endif
