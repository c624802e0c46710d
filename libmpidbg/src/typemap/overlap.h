/*
 * Decides whether a type touches a byte twice, by reasoning about its strides. In general that is
 * as hard as subset sum, so the steps are counted, and the answer is UNKNOWN when they run out.
 */
#ifndef MPIDBG_TYPEMAP_OVERLAP_H
#define MPIDBG_TYPEMAP_OVERLAP_H

#include "node.h"

/* The budget of steps. Regular types of any size take a handful. */
enum { OVERLAP_STEPS = 1 << 18, OVERLAP_STEPS_PER_RUN = 16 };

/* Sets the overlap in the node's totals, from those of its members. Returns an error code. */
int overlap_in_node(struct node *node, int64_t *steps);

/* Sets the overlap in the totals of a run that isn't empty. */
void overlap_in_run(struct run run, int64_t *steps, mpid_totals_t *totals);

#endif
