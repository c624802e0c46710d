#include "detach.h"

#include "client.h"
#include "machine.h"

static const char *const explanations[DETACH_CAUSE_COUNT] = {
    [DETACH_INSTRUCTION] =
        "an instruction can't be counted; keep it, and breakpoints, out of regions",
    [DETACH_UNREADABLE_CODE] = "/proc doesn't show readable code where a thread runs",
    [DETACH_CACHE_FULL] = "the code cache is full; raise ROOFLINE_CACHE_MB",
    [DETACH_SIGNAL_HANDLER] = "a signal handler jumped into or out of a region, or a thread was "
                              "cancelled in one",
    [DETACH_SHADOW_STACK] = "a thread has a shadow stack; run without one",
    [DETACH_CONTEXT_REGISTER] = "the program uses " CONTEXT_REGISTER_NAME ", which counting needs",
    [DETACH_FORK] = "the process was forked without fork()",
    [DETACH_NO_MEMORY] = "out of memory or address space",
    [DETACH_STALE_CODE] =
        "code changed where counting could not see it, and an old copy may have run; patch or "
        "replace code outside regions, or wholly within a counted thread",
};

static const char *_Atomic latest;

const char *detach_explanation(enum detach_cause cause)
{
    return explanations[cause];
}

void detach_remember(enum detach_cause cause)
{
    latest = explanations[cause];
}

const char *translator_detach_reason(void)
{
    return latest;
}
