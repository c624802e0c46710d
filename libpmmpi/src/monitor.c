#include "monitor.h"

#include "clock.h"
#include "message.h"
#include "setting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static void name_node(struct node_description *node)
{
    struct utsname host;
    const char *name = setting_text("PMMPI_NODE_NAME");
    if (!name)
        name = uname(&host) == 0 ? host.nodename : "unknown";
    snprintf(node->name, sizeof node->name, "%s", name);
}

static int64_t microseconds(double seconds)
{
    return (int64_t)(seconds * 1e6);
}

bool monitor_open(struct monitor *monitor, int rank, const struct energy_source *source,
                  struct reason *why_not)
{
    *monitor = (struct monitor){.node.rank = rank, .source = source, .journal.fd = -1};
    struct node_description *node = &monitor->node;
    name_node(node);
    monitor->source_state = source_open(&monitor->source, why_not);
    if (!monitor->source_state)
        return false;
    snprintf(node->source, sizeof node->source, "%s", monitor->source->name);
    node->simulated = source_tree_is_simulated();
    node->wtime_us = microseconds(MPI_Wtime());
    node->unix_time_us = (int64_t)(clock_ns(CLOCK_REALTIME) / 1000);
    return true;
}

/* 5311 for "nid005311", or -1 for any other kind of name. */
static long cray_node_number(const char *name)
{
    if (strncmp(name, "nid", 3) != 0 || name[3] < '0' || name[3] > '9')
        return -1;
    char *end;
    long number = strtol(name + 3, &end, 10);
    return *end == '\0' || *end == '.' ? number : -1;
}

static void announce(const struct monitor *monitor)
{
    const struct node_description *node = &monitor->node;
    long number = cray_node_number(node->name);
    if (monitor->source == &cray_source && number >= 0 && !node->simulated)
        SAY("rank %d detected water-cooled node %ld.", node->rank, number);
    else
        SAY("rank %d monitors node %s through source %s%s.", node->rank, node->name, node->source,
            node->simulated ? " (SIMULATED counters)" : "");
}

void monitor_start(struct monitor *monitor, const char *log)
{
    struct reason why;
    monitor->log = log;
    announce(monitor);
    if (journal_create(&monitor->journal, log, monitor->node.rank, &why))
        return;
    SAY("node %s logs nothing: %s. The log must be on a file system that all nodes share.",
        monitor->node.name, why.text);
    monitor->said_write_failed = true;
}

static enum pm_mpi_result read_node(struct monitor *monitor, struct record *record)
{
    struct reason why;
    switch (monitor->source->read(monitor->source_state, &record->reading, &why)) {
    case READ_OK:
        return PM_MPI_DONE;
    case READ_RESTARTED:
        companion_add_restart(monitor->log, monitor->node.rank, microseconds(record->time));
        SAY("the controller of node %s restarted; the energy used since the record before is "
            "missing.",
            monitor->node.name);
        return PM_MPI_RESTARTED;
    case READ_FAILED:
        break;
    }
    if (!monitor->said_read_failed)
        SAY("node %s: %s; what can't be read is logged as NaN.", monitor->node.name, why.text);
    monitor->said_read_failed = true;
    return PM_MPI_READ_FAILED;
}

enum pm_mpi_result monitor_record(struct monitor *monitor, int step, int substep)
{
    struct reason why;
    struct record record = {
        .rank = monitor->node.rank, .time = MPI_Wtime(), .step = step, .substep = substep};
    enum pm_mpi_result result = read_node(monitor, &record);
    if (journal_append(&monitor->journal, &record, &why))
        return result;
    if (!monitor->said_write_failed)
        SAY("node %s is losing records: %s. Make room in the log's folder.", monitor->node.name,
            why.text);
    monitor->said_write_failed = true;
    return PM_MPI_READ_FAILED;
}

void monitor_close(struct monitor *monitor)
{
    monitor->source->close(monitor->source_state);
    journal_close(&monitor->journal);
}
