#include "team_region.h"

#include "errors.h"
#include "openmp.h"
#include "traffic/traffic.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Ids that no thread's own can equal, as serials start at 1. */
enum { IDS_PER_LEVEL = 1 << 20 };

/* The open team regions of all teams. A team changes it only while all its threads are in here. */
static atomic_long open_regions;

struct gathering {
    /* A sample for each thread of the team, or NULL without memory. */
    struct thread_sample *samples;
    atomic_int count;
};

void team_region_start(struct region *region, const struct thread *thread)
{
    /* One id for the whole team, since programs often keep it in a shared variable. */
    region->id = (region_id)region->openmp_level * IDS_PER_LEVEL;
    if (thread->open_count > 1) {
        const struct region *outer = region - 1;
        if (outer->kind == REGION_TEAM && outer->openmp_level == region->openmp_level)
            region->id = outer->id + 1;
    }
    region->kind = REGION_TEAM;
    openmp_barrier();
    open_regions++;
}

bool team_region_stop_is_expected(void)
{
    return open_regions > 0 && openmp_level() > 0 && openmp_team_size() > 1;
}

static void hand_in(void *shared, void *own)
{
    struct gathering *gathering = shared;
    struct region *region = own;
    if (!region)
        return;
    open_regions--;
    gathering->count++;
    if (!gathering->samples)
        return;
    gathering->samples[openmp_thread_number()] = region->own;
    region->own.traffic = NULL;
}

static struct traffic_sums *merge_traffic(const struct gathering *gathering, int size)
{
    struct traffic_sums *total = NULL;
    for (int i = 0; i < size; i++)
        traffic_merge(&total, gathering->samples[i].traffic);
    return total;
}

void team_region_stop(struct region *region, struct thread *thread, const char *info)
{
    int size = openmp_team_size();
    bool is_first = openmp_thread_number() == 0;
    if (region) {
        /* The barrier would run them after the clock had stopped. */
        openmp_wait_for_tasks();
        thread_sample_end(&region->own, thread, info);
        region->own.partial |= region->bad_numbers;
    }
    struct gathering gathering = {
        .samples = is_first ? calloc((size_t)size, sizeof(struct thread_sample)) : NULL};
    openmp_on_shared(hand_in, &gathering, region);
    if (!is_first)
        return;
    if (!gathering.samples) {
        ERROR_REPORT_ONCE("out of memory: a region gets no rows");
        return;
    }
    struct traffic_sums *traffic = merge_traffic(&gathering, size);
    if (region)
        region->own.traffic = traffic;
    else
        traffic_free(traffic);
    if (region && gathering.count == size)
        thread_write_region(thread, region, gathering.samples, size, info);
    free(gathering.samples);
}
