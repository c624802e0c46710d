/* The rank that reads a node: from its energy source into its journal. Waits for no other rank. */
#ifndef PMMPI_MONITOR_H
#define PMMPI_MONITOR_H

#include "companion.h"
#include "journal.h"
#include "sources/source.h"

#include <pmmpi/pm_mpi_lib.h>

struct monitor {
    struct node_description node;
    const struct energy_source *source;
    void *source_state;
    const char *log;
    struct journal journal;
    bool said_read_failed;
    bool said_write_failed;
};

/* NULL for `source` takes the best. False if the node has no counters; its name is set even so. */
bool monitor_open(struct monitor *monitor, int rank, const struct energy_source *source,
                  struct reason *why_not);

/* Announces the monitor and opens its journal. `log` must outlast the monitor. */
void monitor_start(struct monitor *monitor, const char *log);

enum pm_mpi_result monitor_record(struct monitor *monitor, int step, int substep);
void monitor_close(struct monitor *monitor);

#endif
