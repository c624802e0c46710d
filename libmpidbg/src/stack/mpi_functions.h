/* MPI's functions: their symbols in each language, and the parameters of those that wait. */
#ifndef MPIDBG_STACK_MPI_FUNCTIONS_H
#define MPIDBG_STACK_MPI_FUNCTIONS_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

enum { FUNCTION_NAME_SIZE = 64, MAX_PARAMETERS = 12 };

/* The letters of a signature. A dot stands for any other parameter. */
enum parameter {
    PARAMETER_COUNT = 'n',
    PARAMETER_DATATYPE = 'y',
    PARAMETER_DEST = 'd',
    PARAMETER_SEND_TAG = 't',
    PARAMETER_SOURCE = 's',
    PARAMETER_RECEIVE_TAG = 'g',
    PARAMETER_ROOT = 'o',
    PARAMETER_COMM = 'c',
    PARAMETER_REQUEST_COUNT = 'N',
    /* A pointer to one request, if the function has no count of them. */
    PARAMETER_REQUESTS = 'R',
};

struct mpi_function {
    char name[FUNCTION_NAME_SIZE];
    enum mpid_call_kind kind;
    bool is_poll;
    /* A letter for each parameter in C. NULL for a name that only looks like one of MPI's. */
    const char *signature;
    /* Of this symbol: it takes C's arguments, and its counts have 64 bits. */
    bool is_c_binding, is_large_count;
};

/* False if the symbol, which may be NULL, doesn't have the form of an MPI function's. */
bool mpi_function_of_symbol(const char *symbol, struct mpi_function *function);

#endif
