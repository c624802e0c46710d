/* A monitor's records: when they are taken, how they are labelled, and what is said of failures. */
#include "monitor.h"

#include "clock.h"
#include "message.h"

#include <math.h>
#include <string.h>

/* So that a counter which comes and goes can't flood the metadata. */
enum { MAX_GAPS_NOTED = 100 };

/* No counter refreshes faster, so a change of phase this soon after a reading needs no other. */
#define PHASE_READING_SECONDS 1e-3

static void note_gap(struct monitor *monitor, double time)
{
    if (!monitor->log || monitor->gaps_noted == MAX_GAPS_NOTED)
        return;
    monitor->gaps_noted++;
    monitor->note_event(monitor, "gap", time);
}

static void report(struct monitor *monitor, const struct sample *sample, const struct reason *why)
{
    const char *name = monitor->node.name;
    if (sample->status == READ_RESTARTED) {
        if (monitor->log)
            monitor->note_event(monitor, "restart", sample->time);
        SAY("the controller of node %s restarted; the energy used since the record before is "
            "missing.",
            name);
        return;
    }
    if (sample->status == READ_GAP)
        note_gap(monitor, sample->time);
    if (!monitor->said_read_failed)
        SAY("node %s: %s; what can't be read is logged as NaN.", name, why->text);
    monitor->said_read_failed = true;
}

/* All the records of a sampled run use one clock, so that their times keep their order. */
static double time_now(const struct monitor *monitor)
{
    if (!monitor->node.sample_ns)
        return monitor->wtime();
    return monitor->origin_wtime + (double)(monotonic_ns() - monitor->origin_ns) / NS_PER_SECOND;
}

static void read_locked(struct monitor *monitor, double time, struct sample *sample)
{
    struct reason why, why_shared;
    struct measurement *measurement = &sample->measurement;
    *sample = (struct sample){.time = time};
    int own = monitor->meter.accelerator_count;
    enum read_status status = node_meter_read(&monitor->meter, monotonic_ns(), measurement, &why);
    enum read_status of_shared =
        shared_accelerators_read(&monitor->shared, measurement->accelerators + own, &why_shared);
    if (measurement->follows_gap)
        note_gap(monitor, monitor->time);
    monitor->time = time;
    sample->accelerator_count = own + monitor->shared.count;
    sample->status = of_shared > status ? of_shared : status;
    if (sample->status != READ_OK)
        report(monitor, sample, of_shared > status ? &why_shared : &why);
}

/* Adding 0 would change nothing but the bits of a NaN, which may mark an estimate. */
static void add_offset(double *joules, double offset)
{
    if (offset != 0 && !isnan(*joules))
        *joules += offset;
}

struct measurement monitor_with_offsets(const struct monitor *monitor, const struct sample *sample)
{
    struct measurement logged = sample->measurement;
    for (int field = NODE_ENERGY; field <= MEMORY_ENERGY; field++)
        add_offset(&logged.reading.fields[field], monitor->offsets.reading.fields[field]);
    for (int i = 0; i < sample->accelerator_count; i++)
        add_offset(&logged.accelerators[i].joules, monitor->offsets.accelerators[i].joules);
    return logged;
}

/* A node that can't make its accelerators' file goes on without it. */
static bool save_row(struct monitor *monitor, const struct sample *sample,
                     const struct accelerator_reading readings[], struct reason *why_not)
{
    struct node_files *files = &monitor->files;
    if (monitor->logs_no_accelerators || !files->journal.file.is_held ||
        accelerator_log_write(&files->accelerators, &files->journal, sample->time, readings,
                              sample->accelerator_count, why_not))
        return true;
    if (files->accelerators.file.is_held)
        return false;
    SAY("node %s logs no accelerators: %s.", monitor->node.name, why_not->text);
    monitor->logs_no_accelerators = true;
    return true;
}

static enum record_result save_locked(struct monitor *monitor, const struct sample *sample,
                                      int step, int substep)
{
    static const enum record_result results[] = {[READ_OK] = RECORD_DONE,
                                                 [READ_FAILED] = RECORD_FAILED,
                                                 [READ_GAP] = RECORD_FAILED,
                                                 [READ_RESTARTED] = RECORD_RESTARTED};
    struct reason why;
    struct measurement logged = monitor_with_offsets(monitor, sample);
    struct record record = {monitor->node.rank, sample->time, step, substep, logged.reading};
    if (monitor->node.sample_ns)
        energy_total_add(&monitor->total, &logged, sample->accelerator_count, sample->status,
                         monitor->node.refresh_ms, (uint64_t)(sample->time * NS_PER_SECOND) + 1);
    /* A label that is used again must not pass for the baseline of another run. */
    monitor->step = step == BASELINE_STEP ? 0 : step;
    monitor->substep = step == BASELINE_STEP ? 0 : substep;
    /* The row goes first, so that a kill leaves no record without one. */
    bool has_row = save_row(monitor, sample, logged.accelerators, &why);
    if (node_files_add(&monitor->files, &record, &why) && has_row)
        return results[sample->status];
    if (!monitor->said_write_failed)
        SAY("node %s is losing records: %s. Make room in the log's folder%s.", monitor->node.name,
            why.text, monitor->files.journal.size_is_limited ? ", or raise ulimit -f" : "");
    monitor->said_write_failed = true;
    return RECORD_FAILED;
}

static enum record_result record_locked(struct monitor *monitor, double time, int step, int substep)
{
    struct sample sample;
    read_locked(monitor, time, &sample);
    return save_locked(monitor, &sample, step, substep);
}

void monitor_read(struct monitor *monitor, struct sample *sample)
{
    pthread_mutex_lock(&monitor->lock);
    read_locked(monitor, time_now(monitor), sample);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_save(struct monitor *monitor, const struct sample *sample, int step, int substep)
{
    pthread_mutex_lock(&monitor->lock);
    save_locked(monitor, sample, step, substep);
    pthread_mutex_unlock(&monitor->lock);
}

enum record_result monitor_record(struct monitor *monitor, int step, int substep)
{
    pthread_mutex_lock(&monitor->lock);
    enum record_result result = record_locked(monitor, time_now(monitor), step, substep);
    pthread_mutex_unlock(&monitor->lock);
    return result;
}

static void take_sample(void *context)
{
    struct monitor *monitor = context;
    pthread_mutex_lock(&monitor->lock);
    record_locked(monitor, time_now(monitor), monitor->step, SAMPLE_SUBSTEP);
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
    return monitor->step;
}

void monitor_set_step(struct monitor *monitor, int step)
{
    /* The last record would pass for the baseline of another run. */
    if (step == BASELINE_STEP)
        step = 0;
    pthread_mutex_lock(&monitor->lock);
    if (step != monitor->step)
        record_locked(monitor, time_now(monitor), step, SAMPLE_SUBSTEP);
    pthread_mutex_unlock(&monitor->lock);
}

/* False if the phase is not new. */
static bool note_phase_locked(struct monitor *monitor, const char *name, double time)
{
    bool is_new = strcmp(name, monitor->files.phases.name) != 0;
    if (is_new)
        phase_log_add(&monitor->files.phases, microseconds(time), name);
    return is_new;
}

static void read_for_phase_locked(struct monitor *monitor, double now)
{
    if (now - monitor->time >= PHASE_READING_SECONDS)
        record_locked(monitor, now, monitor->step, monitor->substep);
}

void monitor_set_phase(struct monitor *monitor, const char name[PHASE_NAME_SIZE])
{
    pthread_mutex_lock(&monitor->lock);
    double now = time_now(monitor);
    if (note_phase_locked(monitor, name, now))
        read_for_phase_locked(monitor, now);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_note_phase(struct monitor *monitor, const char name[PHASE_NAME_SIZE], double time)
{
    pthread_mutex_lock(&monitor->lock);
    note_phase_locked(monitor, name, isnan(time) ? time_now(monitor) : time);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_read_for_phase(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    if (monitor->files.phases.unwritten.length > 0)
        read_for_phase_locked(monitor, time_now(monitor));
    pthread_mutex_unlock(&monitor->lock);
}
