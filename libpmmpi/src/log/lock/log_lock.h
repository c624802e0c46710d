/*
 * Keeps two jobs from writing one log, on any file system.
 *
 * A run owns the log by making LOG.d/owner.N, where all lower N belong to runs that are provably
 * dead, or to other monitors of the same run. Making a file that must not exist is atomic even
 * without locks, which replacing one is not.
 */
#ifndef PMMPI_LOG_LOCK_H
#define PMMPI_LOG_LOCK_H

#include "descriptor.h"
#include "diagnostic.h"

#include <stdint.h>

/* {0} is the log's own lock, for a run that has one owner. */
struct log_lock {
    /* If it is not 0, this is the mutex of that launch's monitors instead. */
    uint64_t mutex_of;
    /* For a monitor of pmmpi-run: the run whose other owners it stands beside, and its starter. */
    uint64_t run;
    pid_t command;
    /* The first N to try, and then the one that was taken. */
    int number;
    struct descriptor file;
};

enum log_lock_result {
    LOG_LOCK_TAKEN,
    LOG_LOCK_BUSY,
    /* Busy, but its owner's command has ended. */
    LOG_LOCK_CLOSING,
    LOG_LOCK_FAILED,
};

/* Makes LOG.d if need be. */
enum log_lock_result log_lock_take(struct log_lock *lock, const char *log, struct reason *why_not);

/*
 * An owner file that a power cut left empty would keep every later run out, so it is synced. A
 * monitor of pmmpi-run does that later, with this call, so that a short command waits for no disk.
 */
void log_lock_sync(const struct log_lock *lock);

/* Locks the owner file again, in case the program has closed it. */
void log_lock_renew(struct log_lock *lock, const char *log);

/* Removes the owner files up to this one, and LOG.d if nothing else is left in it. */
void log_lock_release(struct log_lock *lock, const char *log);

/* Whether LOG.d/owner.NUMBER, which must be another process's, is gone or provably dead. */
bool log_owner_is_gone(const char *log, int number);

/*
 * Removes the mutexes and unfinished owner files of processes that were killed. Those of the mutex
 * that the caller holds stay, or a newcomer could take a lower number beside it.
 */
void log_lock_sweep(const char *log, uint64_t held_mutex);

#endif
