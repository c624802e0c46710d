#include "site_counts.h"

#include "recorder.h"

static uint64_t accesses_of_a_run(const struct trace *trace, size_t first, size_t end)
{
    uint64_t accesses = 0;
    for (size_t i = first; i < end; i++) {
        struct amounts fixed = trace->instructions[i].cost.fixed;
        accesses += (uint64_t)(fixed.bytes_loaded > 0) + (fixed.bytes_stored > 0);
    }
    return accesses;
}

/* Elements count as an access for each 8 bytes, or a string of bytes would outweigh all else. */
static int64_t accesses_of(const struct counter *counter, int64_t count)
{
    if (counter->kind == COUNTER_FALL_THROUGH)
        return 0;
    if (counter->kind != COUNTER_ELEMENTS)
        return count * (int64_t)accesses_of_a_run(counter->trace, counter->first, counter->end);
    struct amounts each = counter->trace->instructions[counter->first].cost.per_element;
    return (count * (each.bytes_loaded + each.bytes_stored) + 7) / 8;
}

static void note_change(struct recorder *recorder, struct site_total *total, uint32_t site)
{
    if (atomic_exchange(&total->has_changed, true))
        return;
    total->site = site;
    total->next_changed = recorder->changed;
    while (!atomic_compare_exchange_weak(&recorder->changed, &total->next_changed, total)) {
    }
}

static void add_recorded(struct recorder *recorder, struct site_total *site, int64_t accesses)
{
    uint64_t *columns = site->total.columns, gain = (uint64_t)accesses;
    bool is_measured = recorder->activity == ACTIVITY_MEASURE;
    recorder->overhead.recorded_accesses += gain;
    columns[TRAFFIC_RECORDED_ACCESSES] += gain;
    columns[TRAFFIC_SAMPLED_ACCESSES] += is_measured ? gain : 0;
    site->total.weighted_accesses += gain * recorder->model->weight;
    /* An early exit or a fault may take back a count that has been collected. */
    if (accesses < 0)
        return;
    coverage_add_recorded(&site->coverage, &recorder->window, gain, columns[TRAFFIC_ACCESSES]);
    if (is_measured)
        coverage_add_measured(&site->coverage, gain, columns[TRAFFIC_ACCESSES]);
}

void site_counts_add(struct context *context, const struct counter *counter, int64_t count)
{
    int64_t accesses = accesses_of(counter, count);
    struct recorder *recorder = accesses ? recorder_obtain(context) : NULL;
    if (!recorder)
        return;
    const struct trace *trace = counter->trace;
    bool has_elements = counter->kind == COUNTER_ELEMENTS;
    uint32_t site =
        site_number(trace_address_of(trace, has_elements ? counter->first : 0), has_elements);
    struct site_total *total = site ? sparse_at(&recorder->sites, site, sizeof *total) : NULL;
    if (!total)
        return;
    if (trace->place.mode == MODE_INSTRUMENTED)
        add_recorded(recorder, total, accesses);
    else
        recorder->overhead.plain_accesses += (uint64_t)accesses;
    total->total.columns[TRAFFIC_ACCESSES] += (uint64_t)accesses;
    note_change(recorder, total, site);
}

/* Collecting the counters would take too long here, so polls stand in for them. */
void site_counts_poll(struct context *context, const struct trace *trace)
{
    struct recorder *recorder = recorder_of(context);
    uint32_t site = recorder && recorder->schedule ? site_number(trace->place.address, false) : 0;
    struct site_total *total = site ? sparse_at(&recorder->sites, site, sizeof *total) : NULL;
    if (!total)
        return;
    /* A loop of masked accesses, or of calls, may have none that count here. */
    uint64_t each = accesses_of_a_run(trace, 0, trace->instruction_count);
    uint64_t accesses = RUNS_PER_POLL * (each > 0 ? each : 1);
    uint64_t all = recorder->overhead.plain_accesses + recorder->overhead.recorded_accesses;
    if (coverage_add_polled(&total->coverage, accesses, all) &&
        burst_trigger(recorder->schedule, total->coverage.before_polls == 0,
                      recorder->last_exit_ns))
        coverage_note_trigger(&total->coverage);
}
