/* One run, across all ranks: who monitors, when ranks wait, and when journals are merged. */
#ifndef PMMPI_LOGGER_H
#define PMMPI_LOGGER_H

#include "merge.h"
#include "node_group.h"

#include <pmmpi/pm_mpi_lib.h>

struct logger {
    /* Private, so that our messages never meet the program's. */
    MPI_Comm everyone;
    int rank;
    int last_step;
    /* The time between samples, or 0 if the program asks for each record. */
    uint64_t sample_ns;
    struct node_group node;
    /* The rest is for monitors only. */
    bool is_monitor;
    struct monitor monitor;
    struct merger merger;
};

/* These calls are collective. logger_open logs the baseline, and fails on every rank or on none. */
bool logger_open(struct logger *logger, const char *log_name, MPI_Comm comm, char *const command[],
                 uint64_t sample_ns);
enum pm_mpi_result logger_record(struct logger *logger, int step, int substep, bool synchronise,
                                 bool record_before_barrier);
void logger_close(struct logger *logger);

/* For a sampled run. It waits for no other rank. */
void logger_set_step(struct logger *logger, int step);

#endif
