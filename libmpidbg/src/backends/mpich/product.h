/* Says which of MPICH's many derivatives a library is, where it can't be read. */
#ifndef MPIDBG_MPICH_PRODUCT_H
#define MPIDBG_MPICH_PRODUCT_H

#include "memory.h"

/* `objects` is a plural, such as "datatypes". Sets the sentence, and returns its error code. */
int mpich_unknown_layout(struct memory *memory, const char *module, const char *objects);

/* The same for requests, without which the other queries still work. */
int mpich_unknown_request_layout(struct memory *memory, const char *module);

/* Why the arguments of calls aren't followed in this library, or NULL. */
const char *mpich_call_limitation_of(const struct target *target, const char *module);

#endif
