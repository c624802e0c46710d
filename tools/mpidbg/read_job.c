#include "read_job.h"

#include "clock.h"
#include "collect/slurm.h"
#include "collect/snapshot.h"
#include "terminal.h"

enum { MAX_PROCESSES_NAMED = 4 };

process_array find_job(int launcher)
{
    if (!is_alive(launcher)) {
        complain("there is no process %d", launcher);
        return (process_array){0};
    }
    process_array ranks = find_ranks_of_launcher(launcher);
    if (ranks.count == 0)
        complain("process %d has started no MPI ranks of yours on this node; srun's ranks are not "
                 "its children, and need --slurm JOBID",
                 launcher);
    else if (process_of(launcher).local_size > (long)ranks.count)
        complain("process %d belongs to one rank; for all of them, give --job the launcher's id",
                 launcher);
    return ranks;
}

struct observation observation_for(const struct options *options)
{
    return (struct observation){.interval_ms = options->interval_ms,
                                .queues_only = options->command == COMMAND_REQUESTS,
                                .no_stop = options->no_stop,
                                .until_progress = options->command == COMMAND_WATCH};
}

bool read_slurm_job(struct job *job, const char *job_id, const struct options *options,
                    const struct observation *observation, bool *has_failed)
{
    struct gathering gathering =
        slurm_gather(job_id, (const char *const *)options->arguments, observation);
    job->is_whole = gathering.is_complete;
    for (size_t i = 0; i < gathering.outputs.count && !gathering.has_given_up; i++) {
        const struct text *output = &gathering.outputs.items[i];
        progress_step("reading the nodes' answers", i, gathering.outputs.count);
        const char *problem =
            output->length > 0 ? snapshots_parse(job, output->data, output->length) : NULL;
        if (problem)
            complain("can't read what node %zu of job %s sent: %s", i, job_id, problem);
        job->is_whole &= !problem;
    }
    /* All nodes began their intervals on one cue, whatever their clocks say. */
    int64_t now = (int64_t)(clock_ns(CLOCK_REALTIME) / NS_PER_MS);
    for (size_t i = 0; i < job->processes.count && observation->interval_ms > 0; i++) {
        job->processes.items[i]->watched_from = now - observation->interval_ms;
        job->processes.items[i]->watched_to = now;
    }
    *has_failed = gathering.outputs.count == 0 && !gathering.has_given_up;
    if (*has_failed)
        complain("can't reach the nodes of Slurm job %s; is it yours, and running?", job_id);
    gathering_free(&gathering);
    return !gathering.has_given_up && !*has_failed;
}

static const char *problem_of(const struct rank *rank, bool needs_queues)
{
    if (rank->is_gone)
        return NULL;
    if (rank->error)
        return rank->error;
    if (rank->rank < 0)
        return rank->requests_error ? rank->requests_error : "its rank is unknown";
    if (needs_queues)
        return rank->requests_error ? rank->requests_error : rank->messages_error;
    return NULL;
}

static void name_process(const struct rank *rank, const char *problem)
{
    const char *host = rank->host ? rank->host : "an unknown host";
    if (rank->rank >= 0)
        complain("rank %d: %s", rank->rank, problem);
    else if (rank->pid > 0)
        complain("process %d on %s: %s", rank->pid, host, problem);
    else
        complain("%s: %s", host, problem);
}

bool finish_job(struct job *job, bool needs_queues)
{
    const char *conflict = job_arrange(job);
    size_t unread = 0, read = 0;
    for (size_t i = 0; i < job->processes.count && !conflict; i++) {
        const struct rank *rank = job->processes.items[i];
        if (rank->rank >= 0 && job->ranks[rank->rank] != rank)
            continue;
        const char *problem = problem_of(rank, needs_queues);
        read += !rank->is_gone && (!problem || (rank->rank >= 0 && problem != rank->error &&
                                                problem != rank->requests_error));
        if (problem && unread++ < MAX_PROCESSES_NAMED)
            name_process(rank, problem);
    }
    if (unread > MAX_PROCESSES_NAMED)
        complain("%zu more processes can't be read", unread - MAX_PROCESSES_NAMED);
    if (conflict)
        complain("%s", conflict);
    else if (read == 0 && unread == 0)
        complain("found no ranks");
    return read > 0;
}

/* Returns false if it has said why the target can't be used. */
static bool add_target(struct job *job, process_array *processes, const struct target *target,
                       const struct options *options)
{
    struct observation observation = observation_for(options);
    const char *problem = NULL;
    bool has_failed = false;
    if (target->kind == TARGET_PID) {
        APPEND(processes, process_of(target->pid));
    } else if (target->kind == TARGET_JOB) {
        process_array ranks = find_job(target->pid);
        for (size_t i = 0; i < ranks.count; i++)
            APPEND(processes, ranks.items[i]);
        job->is_whole = is_whole_job(&ranks);
        has_failed = ranks.count == 0;
        free(ranks.items);
    } else if (target->kind == TARGET_CORE) {
        observe_core(job, target->name, observation.queues_only);
    } else if (target->kind == TARGET_SLURM) {
        read_slurm_job(job, target->name, options, &observation, &has_failed);
    } else if ((problem = snapshots_load(job, target->name))) {
        complain("%s", problem);
    }
    return !problem && !has_failed;
}

bool read_job(struct job *job, const struct options *options)
{
    struct observation observation = observation_for(options);
    process_array processes = {0};
    bool is_good = true;
    for (size_t i = 0; i < options->targets.count && is_good; i++) {
        progress_step("reading targets", i, options->targets.count);
        is_good = add_target(job, &processes, &options->targets.items[i], options);
    }
    if (is_good && processes.count > 0)
        observe_processes(job, &processes, &observation);
    free(processes.items);
    return is_good && finish_job(job, observation.queues_only);
}
