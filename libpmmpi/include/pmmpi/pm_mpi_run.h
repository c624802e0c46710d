/*
 * Sampling from within the ranks, which pmmpi-run's preload library uses in a job that has no
 * monitors. A program that marks its own steps
 * needs only pm_mpi_lib.h. No MPI type appears here, so a caller need not link an MPI.
 */
#ifndef PM_MPI_RUN_H
#define PM_MPI_RUN_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The log and the interval, as pmmpi-run sets them and as the preload library reads them. */
#define PM_MPI_RUN_LOG_VARIABLE "PMMPI_RUN_LOG"
#define PM_MPI_RUN_INTERVAL_VARIABLE "PMMPI_RUN_INTERVAL_US"

/* The time between samples: the default, and its limits of a millisecond and a day. */
#define PM_MPI_RUN_INTERVAL_US 100000ULL
#define PM_MPI_RUN_MIN_INTERVAL_US 1000ULL
#define PM_MPI_RUN_MAX_INTERVAL_US 86400000000ULL

/*
 * Starts a run that a thread samples until MPI_Finalize. It is collective over MPI_COMM_WORLD, and
 * starts nothing if `logs_itself` is set on any rank. `out_fn` is as for pm_mpi_initialise. An
 * interval outside the limits means the default.
 */
void pm_mpi_run_start(const char *out_fn, unsigned long long interval_us, int logs_itself);

/* Labels this rank's samples from now on. -1, the baseline's step, means 0. Not collective. */
void pm_mpi_run_set_step(int step);

/* Prints what each source offers on this node, or why it is unavailable. MPI need not run. */
void pm_mpi_run_list_sources(FILE *out);

#ifdef __cplusplus
}
#endif

#endif
