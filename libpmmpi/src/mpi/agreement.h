/* Lets ranks take the same turn, so that none is left alone in a collective call. */
#ifndef PMMPI_AGREEMENT_H
#define PMMPI_AGREEMENT_H

#include <mpi.h>
#include <stdbool.h>

static inline bool all_agree(MPI_Comm comm, bool answer)
{
    int mine = answer, all;
    MPI_Allreduce(&mine, &all, 1, MPI_INT, MPI_LAND, comm);
    return all;
}

#endif
