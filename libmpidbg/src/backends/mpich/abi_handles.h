/* The predefined handles of MPI 5's standard ABI. */
#ifndef MPIDBG_MPICH_ABI_HANDLES_H
#define MPIDBG_MPICH_ABI_HANDLES_H

#include "model/predefined.h"

#include <mpidbg/mpidbg.h>

enum {
    ABI_COMM_NULL = 0x100,
    ABI_COMM_WORLD = 0x101,
    ABI_COMM_SELF = 0x102,
    ABI_REQUEST_NULL = 0x180,
    ABI_DATATYPE_NULL = 0x200,
    /* Any other handle is at least this. */
    ABI_FIRST_USER_HANDLE = 0x1000,
};

/* NULL and 0 where the ABI has no such type. */
const struct predefined_type *abi_predefined_type(langHandle handle);
mpid_address_t abi_handle_of(const struct predefined_type *type);

#endif
