/* The public calls. They check that they may run, keep the host's state, and drive one logger. */
#include <pmmpi/pm_mpi_lib.h>

#include "host_state.h"
#include "logger.h"
#include "message.h"
#include "mpi_check.h"

static struct logger logger;
static bool running;
/* Of an attribute on MPI_COMM_SELF, which MPI_Finalize deletes while MPI still works. */
static int finalize_key = MPI_KEYVAL_INVALID;

static int finish_run(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    struct host_state host;
    host_state_save(&host);
    logger_close(&logger);
    running = false;
    host_state_restore(&host);
    return MPI_SUCCESS;
}

/*
 * Attributes are deleted in reverse order. Ours is set after the first merge, so it goes before the
 * one with which MPI-IO shuts down.
 */
static void finish_at_finalize(void)
{
    if (finalize_key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_run, &finalize_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, NULL);
}

static bool can_start(MPI_Comm comm, struct reason *why_not)
{
    int is_intercommunicator;
    if (!mpi_is_usable(why_not))
        return false;
    if (running)
        return FAIL(why_not, "a run is open; call pm_mpi_finalise first");
    if (comm == MPI_COMM_NULL)
        return FAIL(why_not, "the communicator is MPI_COMM_NULL");
    MPI_Comm_test_inter(comm, &is_intercommunicator);
    return !is_intercommunicator || FAIL(why_not, "it can't use an intercommunicator");
}

void pm_mpi_initialise_comm(const char *out_fn, MPI_Comm comm)
{
    static bool refusal_said;
    struct host_state host;
    struct reason why;
    host_state_save(&host);
    if (!can_start(comm, &why)) {
        if (!refusal_said && !(running && logger.rank != 0))
            SAY("pm_mpi_initialise is ignored: %s.", why.text);
        refusal_said = true;
    } else if (logger_open(&logger, out_fn && *out_fn ? out_fn : "pm_log.out", comm)) {
        running = true;
        finish_at_finalize();
    }
    host_state_restore(&host);
}

void pm_mpi_initialise(const char *out_fn)
{
    pm_mpi_initialise_comm(out_fn, MPI_COMM_WORLD);
}

unsigned int pm_mpi_record(int nstep, int sstep, int initial_sync, int initial_rec)
{
    if (!running)
        return PM_MPI_NOT_INITIALISED;
    struct host_state host;
    host_state_save(&host);
    enum pm_mpi_result result = logger_record(&logger, nstep, sstep, initial_sync, initial_rec);
    host_state_restore(&host);
    return result;
}

void pm_mpi_finalise(void)
{
    if (running)
        MPI_Comm_delete_attr(MPI_COMM_SELF, finalize_key);
}
