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

/* Removes the journals and then the state, for a log that now holds all their records. */
void log_state_retire(const struct log_state *state, const char *log);

void log_state_free(struct log_state *state);

#endif
