/*
 * Between the program's handles and MPICH's inner ones. They are the same, except in a library for
 * the standard ABI: there a predefined handle is a small number, and any other its object's
 * address.
 */
#ifndef MPIDBG_MPICH_HANDLES_H
#define MPIDBG_MPICH_HANDLES_H

#include "mpich.h"

/* Also takes an inner handle, as MPICH's messages print them. Returns an error code. */
int mpich_inner_handle(const struct mpich *mpich, enum handle_kind kind, langHandle handle,
                       int language, uint32_t *inner);

/* `address` is that of the handle's object. */
mpid_address_t mpich_c_handle(const struct mpich *mpich, uint32_t inner, mpid_address_t address);
int64_t mpich_fortran_handle(const struct mpich *mpich, uint32_t inner);

/* NULL for a derived type. */
const struct predefined_type *mpich_predefined_type(const struct mpich *mpich, uint32_t inner);

/* False where this MPI has no such type. A builtin's handle lacks its size. */
bool mpich_predefined_handle(const struct mpich *mpich, const struct predefined_type *type,
                             uint32_t *inner);

#endif
