#include "node_run.h"

#include "closing_line.h"
#include "log/recovery.h"
#include "message.h"
#include "node/cpu_time.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The two records of the baseline, and the first sample. */
enum { FIRST_RECORDS = 3 };

static double monotonic_seconds(void)
{
    return (double)monotonic_ns() / NS_PER_SECOND;
}

/* Another monitor may be rewriting the run's line, so the metadata is changed under the mutex. */
static void note_event(struct monitor *monitor, const char *kind, double time)
{
    struct reason unused;
    struct node_run *run =
        (struct node_run *)((char *)monitor - offsetof(struct node_run, monitor));
    if (!shared_run_lock(&run->shared, &unused))
        return;
    metadata_add_event(monitor->log, kind, monitor->node.rank, microseconds(time));
    shared_run_unlock(&run->shared);
}

static void republish(struct node_run *run)
{
    struct reason unused;
    if (run->stage == LOGGING && shared_run_lock(&run->shared, &unused))
        shared_run_unlock(&run->shared);
}

static double offset_between(double before, double now)
{
    return isfinite(before - now) ? before - now : 0;
}

/* The energies go on from the last monitor's, and the time between the two counts as a gap. */
static void resume(struct node_run *run, const struct sample *first)
{
    struct measurement *offsets = &run->monitor.offsets;
    const struct measurement *before = &run->shared.self.last, *now = &first->measurement;
    for (int field = NODE_ENERGY; field <= MEMORY_ENERGY; field++)
        offsets->reading.fields[field] =
            offset_between(before->reading.fields[field], now->reading.fields[field]);
    for (int i = 0; i < first->accelerator_count; i++)
        offsets->accelerators[i].joules =
            offset_between(before->accelerators[i].joules, now->accelerators[i].joules);
    note_event(&run->monitor, "gap", first->time);
    run->shared.self.lost_energy = run->keeps_its_rank = true;
}

/* Rank 0 is no node's but this one's for good, so its baseline can show in the log at once. */
static void merge_if_first(struct node_run *run)
{
    struct reason unused;
    if (run->monitor.node.rank == 0)
        merge_journal(&run->monitor.files.journal, &run->shared.merged, false, &unused);
}

/* The node is read first, since joining may have to wait for many other nodes. */
static void start_logging(struct node_run *run)
{
    struct reason why;
    struct sample first[FIRST_RECORDS];
    struct monitor *monitor = &run->monitor;
    struct shared_run *shared = &run->shared;
    run->start_cpu = node_cpu_times();
    for (int i = 0; i < FIRST_RECORDS; i++)
        monitor_read(monitor, &first[i]);
    run->start_time = first[0].time;

    if (!shared_run_join(shared, run->plan->options->log, &why)) {
        run->stage = NOT_LOGGING;
        SAY("nothing is logged: %s. Name a log in a folder that you can write.", why.text);
        return;
    }
    run->stage = LOGGING;
    run->keeps_its_rank =
        !monitor_start(monitor, shared->log, shared->file.header.first_record, shared->resumes);
    if (shared->resumes)
        resume(run, &first[FIRST_RECORDS - 1]);
    for (int i = 0; i < FIRST_RECORDS - 1 && !shared->resumes; i++)
        monitor_save(monitor, &first[i], BASELINE_STEP, EDGE_SUBSTEP);
    monitor_save(monitor, &first[FIRST_RECORDS - 1], 0, SAMPLE_SUBSTEP);
    if (monitor->node.rank == 0 && shared_run_lock(shared, &why)) {
        merge_if_first(run);
        shared_run_unlock(shared);
    }
}

void node_run_open(struct node_run *run, const struct monitor_plan *plan,
                   const struct watched_ranks *ranks, void (*while_waiting)(void *context),
                   void *context)
{
    const struct run_options *options = plan->options;
    *run = (struct node_run){.plan = plan, .ranks = ranks};
    snprintf(run->program, sizeof run->program, "%s", basename(options->command[0]));
    metadata_describe_job(&run->job, options->command, plan->launch.size, options->label);
    monitor_open(&run->monitor, plan->launch.rank, &plan->settings, monotonic_seconds,
                 options->interval_us * 1000, &run->about_counters);
    run->monitor.note_event = note_event;
    run->monitor.node.stage = NODE_IS_RUNNING;
    run->shared = (struct shared_run){.launch = plan->launch,
                                      .command = plan->starter,
                                      .description = &run->monitor.node,
                                      .ranks = &ranks->seen,
                                      .program = run->program,
                                      .job = &run->job,
                                      .while_waiting = while_waiting,
                                      .context = context,
                                      .self.key = plan->node_key};
    if (monitor_has_counters(&run->monitor))
        start_logging(run);
}

/* Whichever rank came first started the monitor, but records carry their node's lowest. */
static void take_lowest_rank(struct node_run *run)
{
    struct reason unused;
    int lowest = run->ranks->lowest;
    run->keeps_its_rank = true;
    if (!shared_run_lock(&run->shared, &unused))
        return;
    /* A rank that another node has belongs to another launch, if this one has no name. */
    if (!shared_run_has_node(&run->shared, lowest) &&
        node_files_rename(&run->monitor.files, lowest, &unused)) {
        run->monitor.node.rank = lowest;
        run->keeps_its_rank = false;
        merge_if_first(run);
    }
    shared_run_unlock(&run->shared);
}

void node_run_update(struct node_run *run)
{
    int accelerators = run->monitor.node.accelerator_count;
    bool has_counters = monitor_has_counters(&run->monitor);
    if (run->stage == AWAITING_COUNTERS && has_counters)
        start_logging(run);
    else if (run->monitor.node.accelerator_count != accelerators) {
        node_run_sample(run);
        republish(run);
    }
    if (run->stage == LOGGING && !run->keeps_its_rank &&
        rank_set_has(&run->ranks->seen, run->ranks->lowest) &&
        run->ranks->lowest < run->monitor.node.rank)
        take_lowest_rank(run);
}

void node_run_sample(struct node_run *run)
{
    if (run->stage == LOGGING)
        monitor_record(&run->monitor, run->monitor.step, SAMPLE_SUBSTEP);
}

void node_run_mark(struct node_run *run, const struct message *mark)
{
    if (run->stage != LOGGING)
        return;
    if (mark->kind == MESSAGE_STEP) {
        monitor_set_step(&run->monitor, (int)mark->value);
        return;
    }
    /* A sender in another time namespace has another clock. */
    double time = (double)mark->time_ns / NS_PER_SECOND;
    bool is_credible = time >= run->start_time && mark->time_ns <= monotonic_ns();
    monitor_note_phase(&run->monitor, mark->name, is_credible ? time : NAN);
}

void node_run_read_for_phase(struct node_run *run)
{
    if (run->stage == LOGGING)
        monitor_read_for_phase(&run->monitor);
}

void node_run_name_program(struct node_run *run, const char *name)
{
    bool is_new = !run->has_mpi_program && strcmp(name, run->program) != 0;
    run->has_mpi_program = true;
    if (!is_new)
        return;
    snprintf(run->program, sizeof run->program, "%s", name);
    if (run->monitor.node.rank == 0)
        republish(run);
}

static void announce(struct node_run *run)
{
    if (run->has_announced)
        return;
    run->has_announced = true;
    if (run->stage == AWAITING_COUNTERS)
        say_no_counters(1, &run->plan->settings, &run->about_counters);
    if (run->stage != LOGGING)
        return;
    if (run->monitor.meter.was_denied)
        say_counters_denied(1, &run->plan->settings, &run->about_counters);
    monitor_announce(&run->monitor);
}

void node_run_settle(struct node_run *run)
{
    if (run->has_announced)
        return;
    announce(run);
    run->shared.is_synced = run->stage == LOGGING;
    if (run->shared.is_synced)
        log_lock_sync(&run->shared.owner);
}

void node_run_read_last(struct node_run *run)
{
    if (run->stage != LOGGING)
        return;
    monitor_read(&run->monitor, &run->last);
    int64_t job_us = run->ranks->cpu_us < 0 ? -1 : run->ranks->cpu_us + own_cpu_us();
    run->last_cpu = node_cpu_times_since(run->start_cpu, job_us);
}

void node_run_look_around(struct node_run *run, bool *others_run, bool *ranks_are_missing)
{
    struct launch_file *file = &run->shared.file;
    *others_run = false;
    if (run->stage == LOGGING)
        shared_run_refresh(&run->shared);
    for (uint32_t i = 0; i < file->header.node_count; i++)
        *others_run |= file->nodes[i].key != run->plan->node_key &&
                       file->descriptions[i].stage == NODE_IS_RUNNING;
    rank_set_add_all(&file->ranks, &run->ranks->seen);
    *ranks_are_missing = rank_set_count(&file->ranks) < run->plan->launch.size;
}

static void add_cpu_times(struct cpu_times *sum, struct cpu_times more)
{
    sum->busy_us += more.busy_us;
    sum->all_us += more.all_us;
    sum->job_us = sum->job_us < 0 || more.job_us < 0 ? -1 : sum->job_us + more.job_us;
}

/* Adds to what an earlier monitor of the node had, if there was one. */
static void sum_up(struct node_run *run)
{
    struct monitor *monitor = &run->monitor;
    struct launch_node *self = &run->shared.self;
    struct energy_sum total = energy_total_sum(&monitor->total);
    self->joules += total.joules;
    self->seconds += run->last.time - run->start_time;
    self->lost_energy |= !total.is_complete;
    self->is_whole_node = total.is_whole_node;
    self->last = monitor_with_offsets(monitor, &run->last);
    add_cpu_times(&monitor->node.cpu, run->last_cpu);
    if (run->ranks->signal)
        monitor->node.signal = run->ranks->signal;
    if (run->ranks->exit_status)
        monitor->node.exit_status = run->ranks->exit_status;
    monitor->node.has_unknown_ending |= run->ranks->has_unknown_ending;
}

void node_run_close(struct node_run *run, bool discard)
{
    struct reason why;
    struct monitor *monitor = &run->monitor;
    if (!discard)
        announce(run);
    if (run->stage != LOGGING)
        return;
    monitor_save(monitor, &run->last, monitor->step, EDGE_SUBSTEP);
    ticker_stop(&monitor->poller);
    sum_up(run);
    run->shared.self.has_withdrawn = discard && !run->shared.resumes;
    if (!shared_run_leave(&run->shared, &monitor->files, &why))
        say_merge_failed(run->shared.log, &why);
    else if (!discard && !run->plan->options->is_quiet && rank_set_has(&run->ranks->seen, 0))
        print_closing_line(&run->shared.file, run->shared.log);
}
