/* The start of MPI, which tells the monitor the program's name. */
#include "preload.h"

#include "host_state.h"
#include "launcher.h"
#include "message.h"
#include "next_symbol.h"
#include "setting.h"

#include <pmmpi/pm_mpi_run.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

void (*set_step_in_library)(int step);

/* For a job that preloads this library itself, and so has no monitor. It needs libpmmpi's MPI. */
static void sample_in_library(void)
{
    char path[PATH_MAX];
    const char *self = own_path();
    snprintf(path, sizeof path, "%.*s../" LIBPMMPI, (int)(basename(self) - self), self);
    bool logs_itself = next_symbol("pm_mpi_initialise") != NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    __typeof__(pm_mpi_run_start) *start = library ? dlsym(library, "pm_mpi_run_start") : NULL;
    if (!start) {
        const char *why = dlerror();
        if (launcher_rank() <= 0)
            SAY("nothing is logged: %s. Start the program with pmmpi-run.", why);
        return;
    }
    const char *interval = setting_text(PM_MPI_RUN_INTERVAL_VARIABLE);
    start(setting_text(PM_MPI_RUN_LOG_VARIABLE), interval ? strtoull(interval, NULL, 10) : 0,
          logs_itself);
    set_step_in_library = dlsym(library, "pm_mpi_run_set_step");
}

static void name_program(void)
{
    struct client client = CLIENT_INITIALIZER;
    client_send(&client, MESSAGE_PROGRAM, launcher_size(), program_invocation_short_name);
    client_disconnect(&client);
}

/* One of these functions may lead to another, through a profiler or within MPI. */
static int inits_under_way;

static void *begin_init(const char *name)
{
    void *next = next_symbol(name);
    if (!next)
        SAY("the program calls %s, but has loaded no MPI.", name);
    inits_under_way++;
    return next;
}

/* Only the outermost call acts, as any profiler beneath it is then ready for calls of ours. */
static int end_init(int result)
{
    if (--inits_under_way > 0 || result != MPI_SUCCESS)
        return result;
    struct host_state host;
    host_state_save(&host);
    if (preload_settings.monitor[0])
        name_program();
    else
        sample_in_library();
    host_state_restore(&host);
    return result;
}

static int init(const char *name, int *argc, char ***argv)
{
    __typeof__(MPI_Init) *next = begin_init(name);
    return end_init(next ? next(argc, argv) : NO_MPI_LOADED);
}

static int init_thread(const char *name, int *argc, char ***argv, int required, int *provided)
{
    __typeof__(MPI_Init_thread) *next = begin_init(name);
    return end_init(next ? next(argc, argv, required, provided) : NO_MPI_LOADED);
}

int MPI_Init(int *argc, char ***argv)
{
    return init(__func__, argc, argv);
}

int PMPI_Init(int *argc, char ***argv)
{
    return init(__func__, argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(__func__, argc, argv, required, provided);
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(__func__, argc, argv, required, provided);
}
