#include "mpi_family.h"

#include <mpi.h>
#include <string.h>

#ifdef OPEN_MPI
#define OUR_FAMILY "Open MPI"
static const char *const other_family[] = {"MPICH", "MVAPICH", "Intel(R) MPI"};
#else
#define OUR_FAMILY "MPICH"
static const char *const other_family[] = {"Open MPI", "Spectrum MPI"};
#endif

bool mpi_is_our_family(int (*get_version)(char *version, int *length), struct reason *why_not)
{
    /* Room for any MPI's answer, not only for the one whose header this is. */
    char version[16384] = "";
    int length;
    get_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (size_t i = 0; i < sizeof other_family / sizeof *other_family; i++)
        if (strstr(version, other_family[i]))
            return FAIL(why_not,
                        "the program uses %s, and libpmmpi was built for " OUR_FAMILY
                        "; build both with one mpicc",
                        other_family[i]);
    return true;
}
