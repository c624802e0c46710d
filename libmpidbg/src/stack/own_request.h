/* Completes a blocking call's arguments from the request that it has made for itself. */
#ifndef MPIDBG_STACK_OWN_REQUEST_H
#define MPIDBG_STACK_OWN_REQUEST_H

#include "call_site.h"

/* The process's MPI must have been found. */
void complete_from_own_request(mpid_process_handle_t *process, const struct stack *stack,
                               const struct mpi_entry *entry, mpid_call_t *call);

#endif
