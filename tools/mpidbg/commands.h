/* The commands. Each returns the program's exit status. */
#ifndef MPIDBG_TOOL_COMMANDS_H
#define MPIDBG_TOOL_COMMANDS_H

#include "options.h"

/* `types`, `type`, `comms`, `comm` and `match`. */
int run_handle_command(const struct options *options);
/* `why`, `stacks`, `requests` and `snapshot`. */
int run_job_command(const struct options *options);
int run_watch(const struct options *options);

/* A node's part in any of the last five, under --slurm. */
int run_job_collector(const struct options *options);

#endif
