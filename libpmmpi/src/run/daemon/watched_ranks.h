/* The ranks that have registered with a node's monitor, and how they ended. */
#ifndef PMMPI_WATCHED_RANKS_H
#define PMMPI_WATCHED_RANKS_H

#include "launch/rank_set.h"
#include "process.h"
#include "run/protocol.h"

struct watched_rank {
    struct process process;
    int rank;
    int64_t start_cpu_us;
};

/* Starts as {0}. */
struct watched_ranks {
    /* Those that are not known to have ended. */
    struct watched_rank *items;
    size_t count;
    size_t capacity;
    /* All that have come, less those that cancelled. */
    struct rank_set seen;
    int lowest;
    /* Some have no pidfd, so watched_ranks_poll must be called now and then. */
    bool need_polling;
    size_t polls;
    /* The CPU time of those that have ended, or -1 if that of any is unknown. */
    int64_t cpu_us;
    /* The first signal that one is known to have died of. */
    int signal;
    /* The first that is not 0, of those that are known. */
    int exit_status;
    bool has_unknown_ending;
};

/* The pidfd of an accepted rank is added to `epoll_fd`, with `event_data`. */
enum verdict watched_ranks_add(struct watched_ranks *ranks, pid_t pid,
                               const struct message *message, int epoll_fd, void *event_data);

/* For MESSAGE_EXIT and MESSAGE_CANCEL. False if that process is no rank. */
bool watched_ranks_remove(struct watched_ranks *ranks, pid_t pid, const struct message *message);

/* Removes those that have ended without a message. */
void watched_ranks_check(struct watched_ranks *ranks);

/*
 * The same if they need polling. It takes the ranks in turn, and stops at one that still runs, so
 * that many cost as little as one.
 */
void watched_ranks_poll(struct watched_ranks *ranks);

#endif
