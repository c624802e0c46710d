/* Which predefined type has each of Open MPI's first Fortran handles. */
#ifndef MPIDBG_OPENMPI_BUILTINS_H
#define MPIDBG_OPENMPI_BUILTINS_H

#include "model/predefined.h"

enum { FORTRAN_DATATYPE_NULL = 0, PREDEFINED_HANDLES = 77 };

/* NULL for MPI_DATATYPE_NULL. */
const struct predefined_type *predefined_with_handle(unsigned fortran_handle);

#endif
