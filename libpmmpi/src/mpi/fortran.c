/* The C side of fortran/pm_mpi_lib.f90. */
#include "fortran_string.h"
#include "mpi_check.h"

#include <pmmpi/pm_mpi_lib.h>

#include <limits.h>

/* The standard ABI has another name for it. */
#ifdef MPI_ABI_VERSION
#define MPI_Comm_f2c MPI_Comm_fromint
#endif

void pm_mpi_fortran_initialise(const struct fortran_string *out_fn);
void pm_mpi_fortran_initialise_comm(const struct fortran_string *out_fn, int comm);

void pm_mpi_fortran_initialise(const struct fortran_string *out_fn)
{
    char name[PATH_MAX + 1];
    pm_mpi_initialise(fortran_string_to_c(out_fn, name, sizeof name));
}

void pm_mpi_fortran_initialise_comm(const struct fortran_string *out_fn, int comm)
{
    char name[PATH_MAX + 1];
    struct reason said_by_initialise;
    pm_mpi_initialise_comm(fortran_string_to_c(out_fn, name, sizeof name),
                           mpi_is_usable(&said_by_initialise) ? MPI_Comm_f2c(comm) : MPI_COMM_NULL);
}
