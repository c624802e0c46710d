/* The stacks of all ranks, merged into one tree. */
#ifndef MPIDBG_TOOL_PRINT_STACKS_H
#define MPIDBG_TOOL_PRINT_STACKS_H

#include "job.h"

/* The job must be arranged. In JSON each distinct stack is listed whole, with its ranks. */
void print_stacks(FILE *out, const struct job *job, bool json);

#endif
