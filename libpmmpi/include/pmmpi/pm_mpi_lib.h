/*
 * libpmmpi: a log of each node's power and energy through an MPI job.
 *
 * Every call but pm_mpi_phase is collective, and is made by one thread of each rank. None ends the
 * program or changes errno or the floating-point environment. A failure is said once on stderr, and
 * the job goes on without that measurement.
 */
#ifndef PM_MPI_LIB_H
#define PM_MPI_LIB_H

/* A program that only names phases needs no MPI. */
#ifdef __has_include
#if !__has_include(<mpi.h>)
#define PM_MPI_WITHOUT_MPI
#endif
#endif
#ifndef PM_MPI_WITHOUT_MPI
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Names what this node does from now on, until the next call. NULL or "" ends the phase. Names are
 * cut at 255 bytes, and phases don't nest.
 *
 * It is not collective, needs no MPI, and does nothing where nothing is logging. Under pmmpi-run
 * any thread may call it, and a node's phases are those of its lowest rank that names any. After
 * pm_mpi_initialise they are those of the node's lowest rank, and its calls must come from the
 * thread that makes the others.
 */
void pm_mpi_phase(const char *name);

#ifndef PM_MPI_WITHOUT_MPI

/* What pm_mpi_record() returns. Only a node's monitor gets the last two. */
enum pm_mpi_result {
    PM_MPI_DONE = 0,
    /* Also after an initialise that could not open the log. */
    PM_MPI_NOT_INITIALISED = 1,
    /* The node's controller restarted. This record's energies are NaN. */
    PM_MPI_RESTARTED = 2,
    /* A counter could not be read, and is NaN; or the record could not be saved. */
    PM_MPI_READ_FAILED = 3
};

/*
 * Starts a run over MPI_COMM_WORLD. The lowest rank of each node that has counters becomes its
 * monitor, and logs a baseline with pm_mpi_record(-1, 1, 1, 1).
 *
 * `out_fn` names the log, and NULL means "pm_log.out". A missing folder is created, and an existing
 * log is appended to. If another job holds the log, this one writes beside it and says so.
 */
void pm_mpi_initialise(const char *out_fn);

/* The same over `comm`, whose ranks the log then holds. `comm` may be freed afterwards. */
void pm_mpi_initialise_comm(const char *out_fn, MPI_Comm comm);

/*
 * Reads each node, and labels the reading with `nstep` and `sstep`. The result may be ignored.
 *
 *   initial_sync   initial_rec
 *   0              any           one record; no rank waits for another
 *   not 0          0             a barrier, then one record
 *   not 0          not 0         a record, a barrier, and another record
 *
 * A record survives a kill of the job from the moment that this returns.
 */
unsigned int pm_mpi_record(int nstep, int sstep, int initial_sync, int initial_rec);

/*
 * Logs pm_mpi_record(last nstep, 1, 1, 0), and closes the counters and the log. Another run may
 * follow. MPI_Finalize does this for a program that hasn't.
 */
void pm_mpi_finalise(void);

#endif

#ifdef __cplusplus
}
#endif

#endif
