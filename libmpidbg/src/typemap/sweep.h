/* Goes through a run's bytes in order of address, opening up only the nodes that it has reached. */
#ifndef MPIDBG_TYPEMAP_SWEEP_H
#define MPIDBG_TYPEMAP_SWEEP_H

#include "node.h"

/* A visitor returns false to end the sweep. Neighbouring ranges may be touched equally often. */
typedef bool range_visitor(void *data, mpid_byte_range_t range);

/* Stops early when the steps run out. The run isn't empty. Returns an error code. */
int sweep(struct run run, int64_t steps, range_visitor *visit, void *data);

#endif
