/* Reads the arguments that MPICH keeps for MPI_Type_get_contents. */
#ifndef MPIDBG_MPICH_CONTENTS_H
#define MPIDBG_MPICH_CONTENTS_H

#include "memory.h"
#include "type_model.h"

/* Returns an error code. On failure there is nothing to free. */
int mpich_read_contents(struct memory *memory, const struct type_info *info,
                        struct type_contents *contents);

#endif
