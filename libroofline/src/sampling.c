/* The public calls. They choose the copy of the library that does the work, as calls.h explains. */
#include <roofline/sampling.h>

#include "calls.h"
#include "traffic/topology.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* For hpcprobes.roofline.region, in place of roofline_sampling_init. */
void roofline_private_init_for_python(const char *output);

static const struct region_calls *calls = &own_region_calls;

__attribute__((constructor)) static void choose_calls(void)
{
    int host_errno = errno;
    const struct region_calls *const *preloaded = dlsym(RTLD_DEFAULT, PRELOADED_CALLS_SYMBOL);
    dlerror();
    if (preloaded && *preloaded && strcmp((*preloaded)->version, calls->version) == 0)
        calls = *preloaded;
    errno = host_errno;
}

static struct setup usual_setup(void)
{
    return (struct setup){
        .open_locations = locations_open,
        .describe_caches = traffic_describe_machine,
#ifdef ROOFLINE_HAVE_PAPI
        .papi = &papi_counters,
#endif
        .prefers_exact = calls != &own_region_calls,
        .may_load_openmp = true,
    };
}

void roofline_sampling_init(const char *output, int append_output,
                            enum roofline_location reduction_location)
{
    struct setup setup = usual_setup();
    calls->init(output, append_output != 0, reduction_location, &setup);
}

void roofline_private_init_for_python(const char *output)
{
    struct setup setup = usual_setup();
    /* Under the profiler, the command that started it has chosen the counters. */
    setup.counts_by_default = calls == &own_region_calls;
    /* A team of ours would only stand idle, and would hang a child of multiprocessing. */
    setup.may_load_openmp = false;
    calls->init(output, false, ROOFLINE_MACHINE, &setup);
}

void roofline_sampling_fini(void)
{
    calls->fini();
}

void *roofline_sampling_start(int force_parallel, long flops, long bytes)
{
    return calls->start(force_parallel, flops, bytes);
}

void roofline_sampling_stop(void *sample, const char *info)
{
    calls->stop(sample, info);
}

const char *roofline_sampling_last_error(void)
{
    return calls->last_error();
}
