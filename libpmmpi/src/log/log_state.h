/*
 * LOG.d/state: how many of the log's records are valid, and how many of each journal's are among
 * them. It is replaced atomically after a merge, so a kill at any moment leaves every record either
 * in the log's valid part or in the unmerged part of a journal, and never in both.
 */
#ifndef PMMPI_LOG_STATE_H
#define PMMPI_LOG_STATE_H

#include "diagnostic.h"

#include <stdint.h>

struct journal_state {
    int rank;
    uint64_t merged;
};

/* The counts are of records. */
struct log_state {
    /* Where the open run starts in the log. */
    uint64_t run_start;
    uint64_t valid;
    int journal_count;
    struct journal_state *journals;
};

enum state_result { STATE_READ, STATE_ABSENT, STATE_UNUSABLE };

/* The caller frees the state, whatever the result. */
enum state_result log_state_read(struct log_state *state, const char *log, struct reason *why_not);

bool log_state_write(const struct log_state *state, const char *log, struct reason *why_not);

/* NULL if that journal isn't listed. */
struct journal_state *log_state_find(const struct log_state *state, int rank);

/* Gives the journal of `old_rank` the rank of `journal`, or adds that. False without memory. */
bool log_state_list(struct log_state *state, int old_rank, struct journal_state journal);

/* Removes the journals and then the state, for a log that now holds all their records. */
void log_state_retire(const char *log);

void log_state_free(struct log_state *state);

#endif
