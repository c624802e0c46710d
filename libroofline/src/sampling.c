/* The public calls. They keep the host's state, and leave the work to run.c and region.c. */
#include <roofline/sampling.h>

#include "errors.h"
#include "host_state.h"
#include "regions/region.h"
#include "regions/thread.h"
#include "run.h"

#include <errno.h>

void roofline_sampling_init(const char *output, int append_output,
                            enum roofline_location reduction_location)
{
    struct host_state host;
    host_state_save(&host);
    run_begin(output, append_output != 0, reduction_location);
    host_state_restore(&host);
}

void roofline_sampling_fini(void)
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

void *roofline_sampling_start(int force_parallel, long flops, long bytes)
{
    int host_errno = errno;
    region_id id = region_start(force_parallel != 0, flops, bytes);
    errno = host_errno;
    return (void *)id; // NOLINT(performance-no-int-to-ptr): a token, never dereferenced
}

void roofline_sampling_stop(void *sample, const char *info)
{
    int host_errno = errno;
    region_stop((region_id)sample, info);
    errno = host_errno;
}

const char *roofline_sampling_last_error(void)
{
    return error_last();
}
