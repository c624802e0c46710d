/* The public calls that need no MPI. A build with no MPI has only these. */
#ifndef PMMPI_CALLS_WITHOUT_MPI_H
#define PMMPI_CALLS_WITHOUT_MPI_H

#include "node/monitor.h"

/* Has pm_mpi_phase tell this monitor, which is in this process. NULL ends that. */
void send_phases_to(struct monitor *monitor);

#endif
