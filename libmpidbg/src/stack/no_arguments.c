/* For a build that can't decode instructions, or can't restore a frame's registers. */
#include "arguments.h"

void recover_arguments(const struct modules *modules, const struct stack *stack,
                       const struct mpi_entry *entry, struct argument arguments[MAX_PARAMETERS])
{
    (void)modules, (void)stack, (void)entry, (void)arguments;
}

const char *recovery_limitation(void)
{
    return "this build of libmpidbg can't follow the arguments of MPI calls, so it knows only "
           "those that pending requests show; rebuild it with Zydis 4 and libdw 0.188 or later";
}
