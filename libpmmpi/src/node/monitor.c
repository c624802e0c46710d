/* A monitor from its opening to its close. monitor_records.c has what it does in between. */
#include "monitor.h"

#include "clock.h"
#include "message.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void add_source_name(struct node_description *node, const char *name)
{
    size_t length = strlen(node->source);
    snprintf(node->source + length, sizeof node->source - length, "%s%s", length ? "+" : "", name);
}

static void describe_sources(struct node_description *node, const struct node_meter *meter)
{
    for (int i = 0; i < meter->source_count; i++) {
        const struct open_source *opened = &meter->sources[i];
        add_source_name(node, opened->source->name);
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

/* For a source that only other processes of the node can use. */
static void describe_shared_source(struct node_description *node, const char *name, int refresh_ms)
{
    if (!strstr(node->source, name))
        add_source_name(node, name);
    for (int part = 0; part < PART_COUNT; part++)
        if (node_parts[part].quantities == ACCELERATORS && !node->source_of[part][0])
            snprintf(node->source_of[part], sizeof node->source_of[part], "%s", name);
    if (refresh_ms > node->refresh_ms)
        node->refresh_ms = refresh_ms;
}

static void append_event(struct monitor *monitor, const char *kind, double time)
{
    metadata_add_event(monitor->log, kind, monitor->node.rank, microseconds(time));
}

bool monitor_open(struct monitor *monitor, int rank, const struct settings *settings,
                  double (*wtime)(void), uint64_t sample_ns, struct reason *why_not)
{
    struct reason why;
    *monitor = (struct monitor){.poll_ns = (uint64_t)settings->poll_ms * NS_PER_MS,
                                .wtime = wtime,
                                .note_event = append_event,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    struct settings own = *settings;
    own.request.is_sampled = sample_ns != 0;
    bool has_counters = node_meter_open(&monitor->meter, &own, monotonic_ns(), why_not);
    if (monitor->meter.partial_source &&
        !shared_accelerators_create(&monitor->shared, &monitor->meter, &why))
        SAY("node %s logs only the accelerators that rank %d sees: %s.", settings->node_name, rank,
            why.text);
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
    return has_counters;
}

int monitor_shared_table(const struct monitor *monitor)
{
    return monitor->shared.table ? monitor->shared.id : -1;
}

bool monitor_has_counters(struct monitor *monitor)
{
    int own = monitor->meter.accelerator_count;
    int count = own + shared_accelerators_update(&monitor->shared, MAX_ACCELERATORS - own);
    if (count > monitor->node.accelerator_count) {
        monitor->node.accelerator_count = count;
        if (count > own)
            describe_shared_source(&monitor->node, monitor->meter.partial_source->name,
                                   shared_accelerators_refresh_ms(&monitor->shared));
    }
    return monitor->meter.source_count > 0 || count > own;
}

void monitor_announce(const struct monitor *monitor)
{
    const struct node_description *node = &monitor->node;
    const struct energy_source *best = monitor->meter.sources[0].source;
    struct reason words;
    if (!node->simulated && best && best->announce && best->announce(node->name, &words))
        SAY("rank %d %s.", node->rank, words.text);
    else
        SAY("rank %d monitors node %s through source %s%s.", node->rank, node->name, node->source,
            node->estimated   ? " (an ESTIMATE from CPU use, not a measurement)"
            : node->simulated ? " (SIMULATED counters)"
                              : "");
}

void say_no_counters(int node_count, const struct settings *settings, const struct reason *why)
{
    SAY("%d node(s) have no energy counters%s and log nothing. Set PMMPI_SOURCE=model for an "
        "estimate, or see pmmpi-run --list-sources. On %s: %s.",
        node_count, settings->source ? " of the source that PMMPI_SOURCE names" : "",
        settings->node_name, why->text);
}

void say_counters_denied(int node_count, const struct settings *settings, const struct reason *why)
{
    SAY("%d node(s) go without counters that they have. On %s: %s.", node_count,
        settings->node_name, why->text);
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

bool monitor_start(struct monitor *monitor, const char *log, uint64_t run_start, bool resume)
{
    struct reason why;
    monitor->log = log;
    if (!node_files_open(&monitor->files, log, run_start, monitor->node.rank, resume, &why)) {
        SAY("node %s logs nothing: %s. The log must be on a file system that all nodes share.",
            monitor->node.name, why.text);
        monitor->said_write_failed = true;
        return false;
    }
    start_polling(monitor);
    return true;
}

void monitor_close(struct monitor *monitor)
{
    ticker_stop(&monitor->poller);
    node_meter_close(&monitor->meter);
    shared_accelerators_close(&monitor->shared);
    node_files_close(&monitor->files);
}
