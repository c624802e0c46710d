#include "logger.h"

#include "agreement.h"
#include "calls_without_mpi.h"
#include "message.h"

/* Lets the lowest of the ranks that have something to say speak for them all. */
static bool is_reporter(const struct logger *logger, bool has_news, int *how_many)
{
    int one = has_news, candidate = has_news ? logger->rank : INT_MAX, lowest;
    MPI_Allreduce(&one, how_many, 1, MPI_INT, MPI_SUM, logger->everyone);
    MPI_Allreduce(&candidate, &lowest, 1, MPI_INT, MPI_MIN, logger->everyone);
    return lowest == logger->rank;
}

static void choose_monitors(struct logger *logger)
{
    struct reason why;
    int count;
    struct settings settings;
    if (is_reporter(logger, !settings_read(&settings, &why), &count))
        SAY("%s.", why.text);

    struct monitor *monitor = &logger->monitor;
    node_group_open(&logger->node, logger->everyone, &settings);
    bool leads_node = logger->node.leads;
    if (leads_node)
        monitor_open(monitor, logger->rank, &settings, MPI_Wtime, logger->sample_ns, &why);
    node_group_share_accelerators(&logger->node, monitor_shared_table(monitor), &settings);
    logger->is_monitor = leads_node && monitor_has_counters(monitor);
    if (is_reporter(logger, leads_node && !logger->is_monitor, &count))
        say_no_counters(count, &settings, &why);
    if (is_reporter(logger, logger->is_monitor && monitor->meter.was_denied, &count))
        say_counters_denied(count, &settings, &why);
    if (leads_node && !logger->is_monitor)
        monitor_close(monitor);
}

static bool start_logging(struct logger *logger, const char *log_name, char *const command[])
{
    MPI_Comm monitors;
    int ranks;
    MPI_Comm_size(logger->everyone, &ranks);
    MPI_Comm_split(logger->everyone, logger->is_monitor ? 0 : MPI_UNDEFINED, logger->rank,
                   &monitors);
    if (!logger->is_monitor)
        return true;
    struct monitor *monitor = &logger->monitor;
    if (!merger_open(&logger->merger, monitors, log_name, &monitor->node)) {
        monitor_close(monitor);
        return false;
    }
    merger_describe_run(&logger->merger, command, ranks);
    monitor_announce(monitor);
    monitor_start(monitor, logger->merger.log, logger->merger.run_start, false);
    merger_start(&logger->merger, &monitor->files.journal);
    return true;
}

static enum pm_mpi_result record(struct logger *logger, int step, int substep, bool synchronise,
                                 bool record_before_barrier)
{
    static const enum pm_mpi_result public_results[] = {[RECORD_DONE] = PM_MPI_DONE,
                                                        [RECORD_FAILED] = PM_MPI_READ_FAILED,
                                                        [RECORD_RESTARTED] = PM_MPI_RESTARTED};
    enum record_result before = RECORD_DONE, after = RECORD_DONE;
    node_group_publish(&logger->node);
    if (logger->is_monitor && synchronise && record_before_barrier)
        before = monitor_record(&logger->monitor, step, substep);
    if (synchronise)
        MPI_Barrier(logger->everyone);
    if (logger->is_monitor)
        after = monitor_record(&logger->monitor, step, substep);
    return public_results[before > after ? before : after];
}

bool logger_open(struct logger *logger, const char *log_name, MPI_Comm comm, char *const command[],
                 uint64_t sample_ns)
{
    *logger = (struct logger){.sample_ns = sample_ns};
    /* Not MPI_Comm_dup, which would run the copy callbacks of the program's attributes. */
    if (MPI_Comm_split(comm, 0, 0, &logger->everyone) != MPI_SUCCESS)
        return false;
    MPI_Comm_rank(logger->everyone, &logger->rank);
    choose_monitors(logger);

    if (!all_agree(logger->everyone, start_logging(logger, log_name, command))) {
        node_group_close(&logger->node);
        MPI_Comm_free(&logger->everyone);
        return false;
    }
    logger_record(logger, BASELINE_STEP, EDGE_SUBSTEP, true, true);
    logger->last_step = 0;
    if (logger->is_monitor && sample_ns)
        monitor_start_sampling(&logger->monitor);
    send_phases_to(logger->is_monitor ? &logger->monitor : NULL);
    return true;
}

enum pm_mpi_result logger_record(struct logger *logger, int step, int substep, bool synchronise,
                                 bool record_before_barrier)
{
    logger->last_step = step;
    enum pm_mpi_result result = record(logger, step, substep, synchronise, record_before_barrier);
    if (logger->is_monitor && synchronise)
        merger_merge_if_due(&logger->merger, &logger->monitor.files.journal);
    return result;
}

void logger_set_step(struct logger *logger, int step)
{
    if (logger->is_monitor)
        monitor_set_step(&logger->monitor, step);
}

void logger_close(struct logger *logger)
{
    send_phases_to(NULL);
    node_group_publish(&logger->node);
    /* Samples go on while this node waits for the others. */
    MPI_Barrier(logger->everyone);
    if (logger->is_monitor && logger->sample_ns)
        logger->last_step = monitor_stop_sampling(&logger->monitor);
    record(logger, logger->last_step, EDGE_SUBSTEP, false, false);
    struct cpu_times cpu = node_group_cpu_times(&logger->node);
    if (logger->is_monitor) {
        logger->monitor.node.cpu = cpu;
        merger_describe_end(&logger->merger, &logger->monitor.node);
        merger_merge_all(&logger->merger, &logger->monitor.files.journal);
        monitor_close(&logger->monitor);
        merger_close(&logger->merger);
    }
    /* The log is whole and free on every rank's return, and any of them may start the next run. */
    MPI_Barrier(logger->everyone);
    node_group_close(&logger->node);
    MPI_Comm_free(&logger->everyone);
}
