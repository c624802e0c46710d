/* One run, across all ranks: who monitors, when ranks wait, and when journals are merged. */
#ifndef PMMPI_LOGGER_H
#define PMMPI_LOGGER_H

#include "merge.h"
#include "monitor.h"

#include <pmmpi/pm_mpi_lib.h>

struct logger {
    /* Private, so that our messages never meet the program's. */
    MPI_Comm everyone;
    int rank;
    int last_step;
    /* The rest is for monitors only. */
    bool is_monitor;
    struct monitor monitor;
    struct merger merger;
};

/* All three are collective. Open logs the baseline, and fails on every rank or on none. */
bool logger_open(struct logger *logger, const char *log_name, MPI_Comm comm);
enum pm_mpi_result logger_record(struct logger *logger, int step, int substep, bool synchronise,
                                 bool record_before_barrier);
void logger_close(struct logger *logger);

#endif
