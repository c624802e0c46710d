/* Recovers the arguments that a function was called with, from the frames that it has made. */
#ifndef MPIDBG_STACK_ARGUMENTS_H
#define MPIDBG_STACK_ARGUMENTS_H

#include "call_site.h"

/* By position. */
struct argument {
    /* The bytes that it has: 4 or 8, or 0 if it isn't wanted. */
    int size;
    bool is_known;
    uint64_t value;
};

/* Sets the value of each argument that is wanted and that some frame still provably holds. */
void recover_arguments(const struct modules *modules, const struct stack *stack,
                       const struct mpi_entry *entry, struct argument arguments[MAX_PARAMETERS]);

/* NULL if this build recovers arguments, and else a sentence on what it goes without. */
const char *recovery_limitation(void);

#endif
