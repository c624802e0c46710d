/* What file locks can do on the log's file system. */
#ifndef PMMPI_FILE_LOCKS_H
#define PMMPI_FILE_LOCKS_H

#include <stdbool.h>

/* Takes a write lock that lasts until the file is closed. False where there are no locks. */
bool lock_file(int fd);

enum lock_status { LOCK_FREE, LOCK_HELD, LOCK_UNKNOWN };

/* Whether another process holds the file's lock. */
enum lock_status lock_status_of(int fd);

/* True only if other nodes are known to see a lock on this file. */
bool locks_span_nodes(int fd);

/* The same for a line of /proc/self/mountinfo. */
bool mount_shares_locks(const char *mountinfo_line);

#endif
