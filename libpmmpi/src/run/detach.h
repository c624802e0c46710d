/* Starts a process that the job doesn't notice: no child of its rank, and deaf to its signals. */
#ifndef PMMPI_DETACH_H
#define PMMPI_DETACH_H

#include <stdbool.h>

/*
 * Calls `body` in such a process, under `name`, with no descriptors but stderr and a copy of `fd`.
 * False with errno set if it can't be started.
 */
bool detach(const char *name, int fd, void (*body)(int fd, void *context), void *context);

#endif
