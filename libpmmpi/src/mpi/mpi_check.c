#include "mpi_check.h"

#include "abi.h"

#include <mpi.h>

bool mpi_is_usable(struct reason *why_not)
{
    int started, finished;
    if (!abi_is_ours(why_not))
        return false;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return (started && !finished) || FAIL(why_not, "call it between MPI_Init and MPI_Finalize");
}
