/*
 * What pmmpi-run preloads. It does nothing until MPI has started, and then loads libpmmpi, which
 * arranges its own end in MPI_Finalize.
 *
 * The PMPI_ names are taken too, because MPICH's mpi_f08 and all of Open MPI's Fortran call them
 * directly. That serves every Fortran compiler, however it spells its own names. None of these
 * functions has a handle among its arguments, so they can be passed on to any MPI.
 */
#include "host_state.h"
#include "launcher.h"
#include "message.h"
#include "mpi/mpi_family.h"
#include "next_symbol.h"
#include "setting.h"

#include <pmmpi/pm_mpi_run.h>

#include <dlfcn.h>
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static __typeof__(pm_mpi_run_set_step) *set_step;

static void *load_library(struct reason *why_not)
{
    char path[PATH_MAX];
    void *get_version = next_symbol("PMPI_Get_library_version");
    if (!get_version) {
        reason_set(why_not, "the program's MPI is older than MPI 3");
        return NULL;
    }
    if (!mpi_is_our_family(get_version, why_not))
        return NULL;
    const char *self = own_path();
    snprintf(path, sizeof path, "%.*s../" LIBPMMPI, (int)(basename(self) - self), self);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        reason_set(why_not, "%s", dlerror());
    return library;
}

static void start_logging(void)
{
    struct reason why = {LIBPMMPI " is older than its preload library"};
    bool logs_itself = next_symbol("pm_mpi_initialise") != NULL;
    void *library = load_library(&why);
    __typeof__(pm_mpi_run_start) *start = library ? dlsym(library, "pm_mpi_run_start") : NULL;
    if (!start) {
        if (launcher_rank() <= 0)
            SAY("pmmpi-run logs nothing: %s.", why.text);
        return;
    }
    const char *interval = setting_text(PM_MPI_RUN_INTERVAL_VARIABLE);
    start(setting_text(PM_MPI_RUN_LOG_VARIABLE), interval ? strtoull(interval, NULL, 10) : 0,
          logs_itself);
    set_step = dlsym(library, "pm_mpi_run_set_step");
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

/* The outermost call starts the log, as any profiler beneath it is then ready for our calls. */
static int end_init(int result)
{
    if (--inits_under_way > 0 || result != MPI_SUCCESS)
        return result;
    struct host_state host;
    host_state_save(&host);
    start_logging();
    host_state_restore(&host);
    return result;
}

static int init(const char *name, int *argc, char ***argv)
{
    __typeof__(MPI_Init) *next = begin_init(name);
    return end_init(next ? next(argc, argv) : MPI_ERR_OTHER);
}

static int init_thread(const char *name, int *argc, char ***argv, int required, int *provided)
{
    __typeof__(MPI_Init_thread) *next = begin_init(name);
    return end_init(next ? next(argc, argv, required, provided) : MPI_ERR_OTHER);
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

/* C can't pass on arguments of unknown kinds. Profilers take a name, or a few words at most. */
static int pcontrol(const char *name, void *_Atomic *found, int level, va_list arguments)
{
    void *words[4];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(arguments, void *);
    if (set_step)
        set_step(level);
    if (!*found)
        *found = next_symbol(name);
    __typeof__(MPI_Pcontrol) *next = *found;
    return next ? next(level, words[0], words[1], words[2], words[3]) : MPI_SUCCESS;
}

int MPI_Pcontrol(const int level, ...)
{
    static void *_Atomic next;
    va_list arguments;
    va_start(arguments, level);
    int result = pcontrol(__func__, &next, level, arguments);
    va_end(arguments);
    return result;
}

int PMPI_Pcontrol(const int level, ...)
{
    static void *_Atomic next;
    va_list arguments;
    va_start(arguments, level);
    int result = pcontrol(__func__, &next, level, arguments);
    va_end(arguments);
    return result;
}
