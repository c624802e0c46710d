#include "calls_without_mpi.h"

#include "fortran_string.h"
#include "host_state.h"
#include "node/source_list.h"

#include <pmmpi/pm_mpi_lib.h>
#include <pmmpi/pm_mpi_run.h>

/* The preload library's, under pmmpi-run. */
__attribute__((weak)) void pm_mpi_preload_phase(const char *name);

/* The C side of pm_mpi_phase in fortran/pm_mpi_lib.f90. */
void pm_mpi_fortran_phase(const struct fortran_string *name);

static struct monitor *_Atomic phase_monitor;

void send_phases_to(struct monitor *monitor)
{
    phase_monitor = monitor;
}

void pm_mpi_phase(const char *name)
{
    struct monitor *monitor = phase_monitor;
    if (!monitor) {
        if (pm_mpi_preload_phase)
            pm_mpi_preload_phase(name);
        return;
    }
    struct host_state host;
    char copy[PHASE_NAME_SIZE];
    host_state_save(&host);
    phase_name_copy(copy, name);
    monitor_set_phase(monitor, copy);
    host_state_restore(&host);
}

void pm_mpi_fortran_phase(const struct fortran_string *name)
{
    /* One byte more, which shows whether the cut falls within a character. */
    char text[PHASE_NAME_SIZE + 1];
    pm_mpi_phase(fortran_string_to_c(name, text, sizeof text));
}

void pm_mpi_run_list_sources(FILE *out)
{
    list_sources(out);
}
