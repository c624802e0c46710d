/* The first monitor's hold on a log: its lock and its state. */
#ifndef PMMPI_LOG_STORE_H
#define PMMPI_LOG_STORE_H

#include "log/lock/log_lock.h"
#include "log_files.h"
#include "log_state.h"
#include "metadata.h"

struct log_store {
    char log[LOG_PATH_SIZE];
    struct log_lock lock;
    /* The launch whose mutex a monitor of pmmpi-run holds meanwhile, or 0. */
    uint64_t held_mutex;
    struct log_state state;
    /* No file had the log's name before this run. */
    bool is_new;
};

enum { MAX_LOGS_BESIDE = 10000 };

/*
 * Readies the named log for a run of these nodes, or a log beside it if that one can't be had. The
 * store starts as {0}, but for the lock and `held_mutex` of a monitor of pmmpi-run.
 */
bool log_store_open(struct log_store *store, const char *name, const struct node_description *nodes,
                    int node_count, struct reason *why_not);

/* Takes off what a failed merge left. False if the log has lost records or can't be written. */
bool log_store_prepare_merge(struct log_store *store, struct reason *why_not);

/* True if a small file can be made, written and locked beside the log. */
bool log_store_has_room_for_pointer(const struct log_store *store);

/* Notes that `added[i]` more records of journal i are in the log. On failure none count. */
bool log_store_commit(struct log_store *store, const uint64_t added[], struct reason *why_not);

/* The journals go only if all was merged; otherwise readers and the next run find them. */
void log_store_close(struct log_store *store, bool all_merged);

#endif
