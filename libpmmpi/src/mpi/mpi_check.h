/* Whether MPI can be called at all. Uses no handle, as another MPI's would crash the program. */
#ifndef PMMPI_MPI_CHECK_H
#define PMMPI_MPI_CHECK_H

#include "diagnostic.h"

bool mpi_is_usable(struct reason *why_not);

#endif
