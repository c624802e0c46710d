/* Tells MPICH and its kin from Open MPI and its kin, whose handles don't mix. Links no MPI. */
#ifndef PMMPI_MPI_FAMILY_H
#define PMMPI_MPI_FAMILY_H

#include "diagnostic.h"

/* `get_version` is the program's MPI_Get_library_version. */
bool mpi_is_our_family(int (*get_version)(char *version, int *length), struct reason *why_not);

#endif
