/* Starts another program, without the signals that `watch` blocks for itself. */
#ifndef MPIDBG_TOOL_SPAWN_COMMAND_H
#define MPIDBG_TOOL_SPAWN_COMMAND_H

#include <sys/types.h>

/*
 * Returns an errno. An environment of NULL is ours. A descriptor other than -1 becomes the
 * program's standard input and output.
 */
int spawn_command(pid_t *child, const char *const words[], const char *const environment[], int fd);

#endif
