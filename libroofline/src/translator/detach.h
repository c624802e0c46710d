/* Why a thread went on in the original code when it should have been counted. */
#ifndef ROOFLINE_TRANSLATOR_DETACH_H
#define ROOFLINE_TRANSLATOR_DETACH_H

#include <stdint.h>

enum detach_cause {
    DETACH_INSTRUCTION,
    DETACH_UNREADABLE_CODE,
    DETACH_CACHE_FULL,
    DETACH_SIGNAL_HANDLER,
    DETACH_SHADOW_STACK,
    DETACH_CONTEXT_REGISTER,
    DETACH_FORK,
    DETACH_NO_MEMORY,
    /* The thread stayed in the cache, but may have run a copy of code that had changed. */
    DETACH_STALE_CODE,
    DETACH_CAUSE_COUNT,
};

struct detach {
    enum detach_cause cause;
    /* In the program, or 0. */
    uintptr_t address;
};

const char *detach_explanation(enum detach_cause cause);

/* For translator_detach_reason(). */
void detach_remember(enum detach_cause cause);

#endif
