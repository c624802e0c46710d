/*
 * Keeps two jobs from writing one log.
 *
 * A run owns the log by making LOG.d/owner.N, where all lower N belong to runs that are provably
 * dead. Making a file that must not exist is atomic even without locks, which replacing one is not.
 */
#ifndef PMMPI_LOG_LOCK_H
#define PMMPI_LOG_LOCK_H

#include "diagnostic.h"

struct log_lock {
    int fd;
    int number;
};

enum log_lock_result { LOG_LOCK_TAKEN, LOG_LOCK_BUSY, LOG_LOCK_FAILED };

/* Makes LOG.d if need be. */
enum log_lock_result log_lock_take(struct log_lock *lock, const char *log, struct reason *why_not);

/* Removes LOG.d if nothing else is left in it. */
void log_lock_release(struct log_lock *lock, const char *log);

#endif
