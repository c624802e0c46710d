/* These keep the host's state, and leave the rest to run.c and region.c. */
#include "calls.h"

#include "errors.h"
#include "host_state.h"
#include "regions/region.h"
#include "regions/thread.h"
#include "run.h"

#include <errno.h>

static void init(const char *output, bool append, enum roofline_location level,
                 const struct setup *setup)
{
    struct host_state host;
    host_state_save(&host);
    run_begin(output, append, level, setup);
    host_state_restore(&host);
}

static void fini(void)
{
    struct host_state host;
    host_state_save(&host);
    size_t open_regions = thread_release();
    if (open_regions > 0)
        error_report("fini was called before %zu region(s) were stopped; they get no rows",
                     open_regions);
    run_end();
    host_state_restore(&host);
}

/* Start and stop use no floating point, so they skip the cost of saving its state. */

static void *start(int force_parallel, long flops, long bytes)
{
    int host_errno = errno;
    region_id id = region_start(force_parallel != 0, flops, bytes);
    errno = host_errno;
    return (void *)id; // NOLINT(performance-no-int-to-ptr): a token, never dereferenced
}

static void stop(void *sample, const char *info)
{
    int host_errno = errno;
    region_stop((region_id)sample, info);
    errno = host_errno;
}

const struct region_calls own_region_calls = {
    .version = HPCPROBES_VERSION,
    .init = init,
    .fini = fini,
    .start = start,
    .stop = stop,
    .last_error = error_last,
};
