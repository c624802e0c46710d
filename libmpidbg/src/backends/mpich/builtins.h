/* Which predefined type is in each of MPICH's places for one. */
#ifndef MPIDBG_MPICH_BUILTINS_H
#define MPIDBG_MPICH_BUILTINS_H

#include "layout.h"
#include "model/predefined.h"

#include <stdbool.h>

/* A slot is a builtin's index, or BUILTIN_SLOTS plus a pair type's. */
enum { BUILTIN_SLOTS = 256, PREDEFINED_SLOTS = BUILTIN_SLOTS + PAIR_TYPE_COUNT };

/* NULL for a slot that no release is known to use. */
const struct predefined_type *predefined_in_slot(unsigned slot, bool is_before_4);

#endif
