#include "monitor.h"

#include "clock.h"
#include "message.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_SUBSTEP = 0,
    /* So that a counter which comes and goes can't flood the metadata. */
    MAX_GAPS_NOTED = 100,
};

static int64_t microseconds(double seconds)
{
    return (int64_t)(seconds * 1e6);
}

static void describe_sources(struct node_description *node, const struct node_meter *meter)
{
    for (int i = 0; i < meter->source_count; i++) {
        const struct open_source *opened = &meter->sources[i];
        size_t length = strlen(node->source);
        snprintf(node->source + length, sizeof node->source - length, "%s%s", i > 0 ? "+" : "",
                 opened->source->name);
        if (opened->offer.scope && !node->scope[0])
            snprintf(node->scope, sizeof node->scope, "%s", opened->offer.scope);
    }
    for (int part = 0; part < PART_COUNT; part++) {
        const struct open_source *opened = node_meter_source_of(meter, node_parts[part].quantities);
        snprintf(node->source_of[part], sizeof node->source_of[part], "%s",
                 opened ? opened->source->name : "");
    }
    node->accelerator_count = meter->accelerator_count;
    node->refresh_ms = meter->refresh_ms;
    node->estimated = meter->is_estimate;
}

bool monitor_open(struct monitor *monitor, int rank, const struct settings *settings,
                  double (*wtime)(void), uint64_t sample_ns, struct reason *why_not)
{
    *monitor = (struct monitor){.wtime = wtime,
                                .poll_ns = (uint64_t)settings->poll_ms * NS_PER_MS,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .journal.fd = -1,
                                .accelerators.fd = -1};
    if (!node_meter_open(&monitor->meter, settings, monotonic_ns(), why_not))
        return false;
    monitor->origin_wtime = wtime();
    monitor->origin_ns = monotonic_ns();
    monitor->node = (struct node_description){
        .rank = rank,
        .simulated = settings->simulated,
        .wtime_us = microseconds(monitor->origin_wtime),
        .unix_time_us = (int64_t)(clock_ns(CLOCK_REALTIME) / 1000),
        .sample_ns = sample_ns,
        .model_idle_mw = llround(settings->request.model_idle_watts * 1000),
        .model_full_mw = llround(settings->request.model_full_watts * 1000)};
    snprintf(monitor->node.name, sizeof monitor->node.name, "%s", settings->node_name);
    describe_sources(&monitor->node, &monitor->meter);
    return true;
}

static void announce(const struct monitor *monitor)
{
    const struct node_description *node = &monitor->node;
    const struct energy_source *best = monitor->meter.sources[0].source;
    struct reason words;
    if (!node->simulated && best->announce && best->announce(node->name, &words))
        SAY("rank %d %s.", node->rank, words.text);
    else
        SAY("rank %d monitors node %s through source %s%s.", node->rank, node->name, node->source,
            node->estimated   ? " (an ESTIMATE from CPU use, not a measurement)"
            : node->simulated ? " (SIMULATED counters)"
                              : "");
}

static void poll_node(void *context)
{
    struct monitor *monitor = context;
    pthread_mutex_lock(&monitor->lock);
    node_meter_poll(&monitor->meter, monotonic_ns());
    pthread_mutex_unlock(&monitor->lock);
}

static void start_polling(struct monitor *monitor)
{
    struct reason why;
    uint64_t sample_ns = monitor->node.sample_ns;
    bool samples_will_do = sample_ns && sample_ns <= monitor->poll_ns;
    if (monitor->meter.needs_polling && monitor->poll_ns && !samples_will_do &&
        !ticker_start(&monitor->poller, monitor->poll_ns, poll_node, monitor, &why))
        SAY("node %s is read only at records, and may lose energy between them: %s.",
            monitor->node.name, why.text);
}

void monitor_start(struct monitor *monitor, const char *log, uint64_t run_start)
{
    struct reason why;
    const struct node_description *node = &monitor->node;
    monitor->log = log;
    announce(monitor);
    if (!journal_create(&monitor->journal, log, node->rank, &why)) {
        SAY("node %s logs nothing: %s. The log must be on a file system that all nodes share.",
            node->name, why.text);
        monitor->said_write_failed = true;
        return;
    }
    if (node->accelerator_count > 0 &&
        !accelerator_log_create(&monitor->accelerators, log, run_start, node->rank,
                                node->accelerator_count, &why))
        SAY("node %s logs no accelerators: %s.", node->name, why.text);
    start_polling(monitor);
}

static void note_gap(struct monitor *monitor, double time)
{
    if (monitor->gaps_noted == MAX_GAPS_NOTED)
        return;
    monitor->gaps_noted++;
    metadata_add_event(monitor->log, "gap", monitor->node.rank, microseconds(time));
}

static enum record_result read_node(struct monitor *monitor, double time, struct measurement *out)
{
    struct reason why;
    const struct node_description *node = &monitor->node;
    enum read_status status = node_meter_read(&monitor->meter, monotonic_ns(), out, &why);
    if (out->follows_gap)
        note_gap(monitor, monitor->last_read_time);
    monitor->last_read_time = time;
    switch (status) {
    case READ_OK:
        return RECORD_DONE;
    case READ_RESTARTED:
        metadata_add_event(monitor->log, "restart", node->rank, microseconds(time));
        SAY("the controller of node %s restarted; the energy used since the record before is "
            "missing.",
            node->name);
        return RECORD_RESTARTED;
    case READ_GAP:
        note_gap(monitor, time);
        break;
    case READ_FAILED:
        break;
    }
    if (!monitor->said_read_failed)
        SAY("node %s: %s; what can't be read is logged as NaN.", node->name, why.text);
    monitor->said_read_failed = true;
    return RECORD_FAILED;
}

/* All the records of a sampled run use one clock, so that their times keep their order. */
static double time_now(const struct monitor *monitor)
{
    if (!monitor->node.sample_ns)
        return monitor->wtime();
    return monitor->origin_wtime + (double)(monotonic_ns() - monitor->origin_ns) / NS_PER_SECOND;
}

static enum record_result record_locked(struct monitor *monitor, int step, int substep)
{
    struct reason why;
    struct measurement measurement;
    double time = time_now(monitor);
    enum record_result result = read_node(monitor, time, &measurement);
    struct record record = {monitor->node.rank, time, step, substep, measurement.reading};
    /* The row goes first, so that a kill leaves no record without one. */
    bool has_row = accelerator_log_write(&monitor->accelerators, monitor->journal.records, time,
                                         measurement.accelerators, &why);
    if (journal_append(&monitor->journal, &record, &why) && has_row)
        return result;
    if (!monitor->said_write_failed)
        SAY("node %s is losing records: %s. Make room in the log's folder.", monitor->node.name,
            why.text);
    monitor->said_write_failed = true;
    return RECORD_FAILED;
}

enum record_result monitor_record(struct monitor *monitor, int step, int substep)
{
    pthread_mutex_lock(&monitor->lock);
    enum record_result result = record_locked(monitor, step, substep);
    pthread_mutex_unlock(&monitor->lock);
    return result;
}

static void take_sample(void *context)
{
    struct monitor *monitor = context;
    pthread_mutex_lock(&monitor->lock);
    record_locked(monitor, monitor->sample_step, SAMPLE_SUBSTEP);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_start_sampling(struct monitor *monitor)
{
    struct reason why;
    take_sample(monitor);
    if (!ticker_start(&monitor->sampler, monitor->node.sample_ns, take_sample, monitor, &why))
        SAY("node %s is read only where steps change, and may lose energy between them: %s.",
            monitor->node.name, why.text);
}

int monitor_stop_sampling(struct monitor *monitor)
{
    ticker_stop(&monitor->sampler);
    return monitor->sample_step;
}

void monitor_set_step(struct monitor *monitor, int step)
{
    pthread_mutex_lock(&monitor->lock);
    if (step != monitor->sample_step)
        record_locked(monitor, step, SAMPLE_SUBSTEP);
    monitor->sample_step = step;
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_close(struct monitor *monitor)
{
    ticker_stop(&monitor->poller);
    node_meter_close(&monitor->meter);
    accelerator_log_close(&monitor->accelerators);
    journal_close(&monitor->journal);
}
