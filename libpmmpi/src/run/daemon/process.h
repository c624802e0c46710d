/* Whether and how a process has ended, for one that is not its parent. */
#ifndef PMMPI_PROCESS_H
#define PMMPI_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    /* Readable once the process has ended. -1 before Linux 5.3, or if descriptors are scarce. */
    int pidfd;
    /* /proc/PID/stat, if there is no pidfd. It too stays with the process if its id is reused. */
    int stat_fd;
};

enum { UNKNOWN_STATUS = -1 };

struct ending {
    /* As from wait(), or UNKNOWN_STATUS if its parent was too quick to reap it. */
    int status;
    /* -1 if it is unknown. */
    int64_t cpu_us;
};

struct process process_open(pid_t pid);
void process_close(const struct process *process);

bool process_has_ended(const struct process *process, struct ending *ending);

/* It is true by the time that the process's exit closes its sockets. */
bool process_is_ending(pid_t pid);

#endif
