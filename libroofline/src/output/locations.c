#include "locations.h"

#include "errors.h"

#include <stdlib.h>

void locations_close(struct locations *locations)
{
    free(locations->totals);
    free(locations->location_of_pu);
    free(locations->cpu_model);
    free(locations->process_cpuset);
    *locations = (struct locations){0};
}

static int location_of(const struct locations *locations, int pu)
{
    if (pu >= 0 && pu < locations->pu_limit && locations->location_of_pu[pu] >= 0)
        return locations->location_of_pu[pu];
    if (locations->count > 1)
        ERROR_REPORT_ONCE("a thread ran on PU %d, which was not in the topology at init; its work "
                          "is shown under %s",
                          pu, locations->totals[0].name);
    return 0;
}

static void add_count(struct location_total *total, uint64_t *sum, uint64_t count)
{
    if (!__builtin_add_overflow(*sum, count, sum))
        return;
    *sum = UINT64_MAX;
    total->partial = true;
    ERROR_REPORT_ONCE("a region's counts add up to more than 64 bits, so its rows are PARTIAL");
}

const struct location_total *locations_reduce(struct locations *locations,
                                              const struct thread_sample *samples, int count)
{
    for (int i = 0; i < locations->count; i++) {
        struct location_total *total = &locations->totals[i];
        total->nanoseconds = 0;
        total->work = (struct work){0};
        total->threads = 0;
        total->partial = false;
    }
    for (const struct thread_sample *sample = samples; sample < samples + count; sample++) {
        struct location_total *total = &locations->totals[location_of(locations, sample->pu)];
        if (sample->elapsed_ns > total->nanoseconds)
            total->nanoseconds = sample->elapsed_ns;
        total->threads++;
        total->partial |= sample->partial;
        add_count(total, &total->work.flops, sample->work.flops);
        add_count(total, &total->work.bytes, sample->work.bytes);
    }
    return locations->totals;
}
