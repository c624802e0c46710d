/* Finds a type or a communicator from what a user typed: a name, or a C or Fortran handle. */
#ifndef MPIDBG_TOOL_LOOKUP_H
#define MPIDBG_TOOL_LOOKUP_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

/* A handle is in decimal, negative too, or has 0x. */
bool parse_handle(const char *text, langHandle *handle);

/* Returns a copy for free(). MPI's names are in capitals, which Fortran's users need not type. */
char *in_standard_spelling(const char *name);

struct found {
    mpid_address_t c_handle;
    /* How many others have the name that was asked for. */
    int64_t namesakes;
};

/* A lookup returns one of libmpidbg's error codes. */
int look_up_type(mpid_process_handle_t *process, const char *text, struct found *found);
int look_up_comm(mpid_process_handle_t *process, const char *text, struct found *found);

/* The rank in MPI_COMM_WORLD, or -1 where that can't be read. */
int world_rank(mpid_process_handle_t *process);

#endif
