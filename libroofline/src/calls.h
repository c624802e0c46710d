/*
 * The work behind the public calls.
 *
 * libroofline and the preload library each hold a copy. A process can have only one translator, so
 * a libroofline that is loaded after the profiler has started, as by Python, uses the preload
 * library's copy.
 */
#ifndef ROOFLINE_CALLS_H
#define ROOFLINE_CALLS_H

#include "setup.h"

struct region_calls {
    /* The release, since this interface is private and may change. */
    const char *version;
    void (*init)(const char *output, bool append, enum roofline_location level,
                 const struct setup *setup);
    void (*fini)(void);
    void *(*start)(int force_parallel, long flops, long bytes);
    void (*stop)(void *sample, const char *info);
    const char *(*last_error)(void);
};

extern const struct region_calls own_region_calls;

/* The preload library exports this. It is NULL unless that library's own profiler is running. */
#define PRELOADED_CALLS_SYMBOL "roofline_private_preloaded_calls"
extern const struct region_calls *roofline_private_preloaded_calls;

#endif
