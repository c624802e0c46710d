/* An owner file: it names a process, so that others can tell whether that process has ended. */
#ifndef PMMPI_OWNER_H
#define PMMPI_OWNER_H

#include "descriptor.h"

#include <stdint.h>

/* Words, as they stand in the file. */
struct owner {
    char host[72];
    char boot[72];
    char pid_namespace[72];
    char pid[72];
    /* The process's start time, which tells it from a later one with its id. */
    char born[72];
    /* Who can see its lock on the file: "none", "node" or "cluster". */
    char lock[72];
    /* For a monitor of pmmpi-run, or else "": its run, and the process that started it. */
    char run[72];
    char command[72];
};

/* `run` is 0 except in a monitor of pmmpi-run. */
void owner_describe_self(struct owner *self, uint64_t run, pid_t command);

/* False if the file is not an owner file. */
bool owner_read(int fd, struct owner *owner);

/* True only where it can be proved. `fd` is the owner's file. */
bool owner_is_dead(const struct owner *owner, int fd, const struct owner *self);

/* True for a monitor on this machine whose command has ended, so that it will soon let go. */
bool owner_is_closing(const struct owner *owner, const struct owner *self);

/*
 * Makes the file `path` in LOG.d, and holds its lock. False with errno set on failure, which is
 * EEXIST if another was first.
 */
bool owner_publish(struct descriptor *file, const char *log, const char *path,
                   const struct owner *self, bool sync);

#endif
