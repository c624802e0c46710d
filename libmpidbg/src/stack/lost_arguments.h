/* Finds the arguments that a call no longer holds as they were given, in what it made of them. */
#ifndef MPIDBG_STACK_LOST_ARGUMENTS_H
#define MPIDBG_STACK_LOST_ARGUMENTS_H

#include "call_site.h"

/* The process's MPI must have been found. */
void find_lost_arguments(mpid_process_handle_t *process, const struct stack *stack,
                         const struct mpi_entry *entry, mpid_call_t *call);

#endif
