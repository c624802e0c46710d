#include "snapshot.h"

#include "errors.h"
#include "translator/counters.h"

#include <dlfcn.h>
#include <inttypes.h>

/* Adding up */

static bool is_claimed(struct context *context)
{
    if (context->open_regions > 0 || context->open_groups > 0)
        return true;
    if (totals_of(context)->has_regions && !context->is_openmp_worker)
        return false;
    const struct context *leader = context->leader;
    for (int i = 0; leader && i < MAX_LEADERS; i++, leader = leader->leader)
        if (leader->open_groups > 0)
            return true;
    return false;
}

static void add_count(struct mix *mix, const struct counter *counter, uint64_t count)
{
    const struct trace_instruction *instructions = counter->trace->instructions;
    if (counter->kind == COUNTER_ELEMENTS) {
        mix_add_elements(mix, &instructions[counter->first].cost, count);
        return;
    }
    for (size_t i = counter->first; i < counter->end; i++)
        mix_add_runs(mix, &instructions[i].cost, count);
}

static void on_count(struct context *context, const struct counter *counter, int64_t count)
{
    add_count(&totals_of(context)->all, counter, (uint64_t)count);
    if (!is_claimed(context))
        add_count(&totals_of(context)->unclaimed, counter, (uint64_t)count);
}

static void on_thread_start(struct context *context)
{
    totals_of(context)->has_regions = false;
    totals_of(context)->thread_id = context->thread_id;
}

struct client exact_client = {
    .storage_bytes = sizeof(struct thread_totals),
    .on_count = on_count,
    .on_thread_start = on_thread_start,
};

/* Reading */

static void read_totals(struct context *context, struct snapshot *snapshot)
{
    snapshot->mix = totals_of(context)->all;
    snapshot->detach_count = context->detach_count;
}

void snapshot_take_own(struct context *context, struct snapshot *snapshot)
{
    counters_collect_own(context);
    read_totals(context, snapshot);
}

void snapshot_take(struct context *context, struct snapshot *snapshot)
{
    translator_collect(context);
    read_totals(context, snapshot);
}

struct work work_of(const struct mix *mix)
{
    return (struct work){mix_flops(mix), mix->bytes_loaded + mix->bytes_stored};
}

static void describe_place(uintptr_t address, struct reason *place)
{
    Dl_info module;
    if (address == 0)
        place->text[0] = '\0';
    else if (dladdr(at_address(address), &module))
        reason_set(place, " at %s+0x%" PRIxPTR, module.dli_fname,
                   address - (uintptr_t)module.dli_fbase);
    else
        reason_set(place, " at 0x%" PRIxPTR, address);
}

static void report_detach(struct detach detach)
{
    static bool printed[DETACH_CAUSE_COUNT];
    struct reason place;
    describe_place(detach.address, &place);
    error_report_once(&printed[detach.cause], "work went uncounted%s, so rows are PARTIAL: %s",
                      place.text, detach_explanation(detach.cause));
}

bool snapshot_subtract(struct snapshot *snapshot, const struct snapshot *start,
                       const struct context *context)
{
    mix_subtract(&snapshot->mix, &start->mix);
    snapshot->detach_count -= start->detach_count;
    if (snapshot->detach_count > 0)
        report_detach(context->last_detach);
    return snapshot->detach_count == 0;
}
