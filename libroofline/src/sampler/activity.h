/* Tells what an interrupted thread was doing. Runs in the tick's handler. */
#ifndef ROOFLINE_ACTIVITY_H
#define ROOFLINE_ACTIVITY_H

#include "modules.h"
#include "thread_time.h"

#include <ucontext.h>

struct time_sample {
    /* The number of the thread's record, counted from 0. */
    size_t thread;
    /* Not set for ACTIVITY_OVERHEAD, and neither is pc. */
    const struct loaded_module *module;
    /* In the original code, also when a copy of it was running. */
    uintptr_t pc;
    enum activity activity;
    /* The copy was one that records addresses for the model of the caches. */
    bool is_recording;
    /* The translator was at work on a copy, and not on one of the program's system calls. */
    bool is_translating;
    uint64_t user_ns, kernel_ns;
};

/*
 * Sets the sample's module, pc and activity, or returns false if they can't be told just now. The
 * activity comes in as the thread's previous one, which is the guess where the stack has no answer.
 * A thread that should be counted, and is not, goes back into the code cache.
 */
bool activity_identify(ucontext_t *interrupted, struct time_sample *sample);

#endif
