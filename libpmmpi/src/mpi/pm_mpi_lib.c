/* The public calls. They check that they may run, keep the host's state, and drive one logger. */
#include <pmmpi/pm_mpi_lib.h>
#include <pmmpi/pm_mpi_run.h>

#include "agreement.h"
#include "host_state.h"
#include "launcher.h"
#include "logger.h"
#include "message.h"
#include "mpi_check.h"
#include "run/protocol.h"
#include "setting.h"

static struct logger logger;
static bool running;
/* Of an attribute on MPI_COMM_SELF, which MPI_Finalize deletes while MPI still works. */
static int finalize_key = MPI_KEYVAL_INVALID;

static char **command;
/* As a plug-in is. The job is then well under way, and pmmpi-run's samples go on. */
static int is_loaded_after_mpi_init;

/* glibc passes a library's constructors the arguments of main. */
__attribute__((constructor)) static void note_loading(int argc, char **argv)
{
    (void)argc;
    command = argv;
    MPI_Initialized(&is_loaded_after_mpi_init);
}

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
    if ((running && logger.sample_ns) ||
        (is_loaded_after_mpi_init && setting_text(MONITOR_VARIABLE)))
        return FAIL(why_not, "pmmpi-run is logging this job already");
    if (running)
        return FAIL(why_not, "a run is open; call pm_mpi_finalise first");
    if (comm == MPI_COMM_NULL)
        return FAIL(why_not, "the communicator is MPI_COMM_NULL");
    MPI_Comm_test_inter(comm, &is_intercommunicator);
    return !is_intercommunicator || FAIL(why_not, "it can't use an intercommunicator");
}

static void start_run(const char *out_fn, MPI_Comm comm, uint64_t sample_ns)
{
    /* The monitor lets go of its log first, since that may be this one. */
    if (setting_text(MONITOR_VARIABLE))
        protocol_request(setting_text(MONITOR_VARIABLE),
                         &(struct message){.kind = MESSAGE_WITHDRAW});
    running =
        logger_open(&logger, out_fn && *out_fn ? out_fn : "pm_log.out", comm, command, sample_ns);
    if (running)
        finish_at_finalize();
}

/* The program's own calls have no say in a run that pmmpi-run started. */
static bool program_has_run(void)
{
    return running && !logger.sample_ns;
}

void pm_mpi_initialise_comm(const char *out_fn, MPI_Comm comm)
{
    static bool refusal_said;
    struct host_state host;
    struct reason why;
    host_state_save(&host);
    if (can_start(comm, &why)) {
        start_run(out_fn, comm, 0);
    } else {
        if (!refusal_said && (running ? logger.rank : launcher_rank()) <= 0)
            SAY("pm_mpi_initialise is ignored: %s.", why.text);
        refusal_said = true;
    }
    host_state_restore(&host);
}

void pm_mpi_initialise(const char *out_fn)
{
    pm_mpi_initialise_comm(out_fn, MPI_COMM_WORLD);
}

unsigned int pm_mpi_record(int nstep, int sstep, int initial_sync, int initial_rec)
{
    if (!program_has_run())
        return PM_MPI_NOT_INITIALISED;
    struct host_state host;
    host_state_save(&host);
    enum pm_mpi_result result = logger_record(&logger, nstep, sstep, initial_sync, initial_rec);
    host_state_restore(&host);
    return result;
}

void pm_mpi_finalise(void)
{
    if (program_has_run())
        MPI_Comm_delete_attr(MPI_COMM_SELF, finalize_key);
}

static void start_sampling(const char *out_fn, unsigned long long interval_us, bool logs_itself)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (all_agree(MPI_COMM_WORLD, !logs_itself))
        start_run(out_fn, MPI_COMM_WORLD, interval_us * 1000);
    else if (rank == 0)
        SAY("the program calls the library itself, so pmmpi-run takes no samples and names no "
            "log.");
}

void pm_mpi_run_start(const char *out_fn, unsigned long long interval_us, int logs_itself)
{
    struct host_state host;
    struct reason why;
    host_state_save(&host);
    if (interval_us < PM_MPI_RUN_MIN_INTERVAL_US || interval_us > PM_MPI_RUN_MAX_INTERVAL_US)
        interval_us = PM_MPI_RUN_INTERVAL_US;
    if (can_start(MPI_COMM_WORLD, &why))
        start_sampling(out_fn, interval_us, logs_itself);
    else if (launcher_rank() <= 0)
        SAY("pmmpi-run logs nothing: %s.", why.text);
    host_state_restore(&host);
}

void pm_mpi_run_set_step(int step)
{
    if (!running || !logger.sample_ns)
        return;
    struct host_state host;
    host_state_save(&host);
    logger_set_step(&logger, step);
    host_state_restore(&host);
}
