#include "mpi_check.h"

#include <mpi.h>
#include <string.h>

#ifdef OPEN_MPI
#define OUR_FAMILY "Open MPI"
static const char *const other_family[] = {"MPICH", "MVAPICH", "Intel(R) MPI"};
#else
#define OUR_FAMILY "MPICH"
static const char *const other_family[] = {"Open MPI", "Spectrum MPI"};
#endif

bool mpi_is_usable(struct reason *why_not)
{
    /* Room for any MPI's answer, not only for the one whose header this is. */
    char version[16384] = "";
    int length, started, finished;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (size_t i = 0; i < sizeof other_family / sizeof *other_family; i++)
        if (strstr(version, other_family[i]))
            return FAIL(why_not,
                        "the program uses %s, and libpmmpi was built for " OUR_FAMILY
                        "; build both with one mpicc",
                        other_family[i]);
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return (started && !finished) || FAIL(why_not, "call it between MPI_Init and MPI_Finalize");
}
