/*
 * Moves journals into a log with plain writes: a dead run's before a run adds to the log, and a
 * monitor's own under pmmpi-run. The caller must be the only one to change the log.
 */
#ifndef PMMPI_RECOVERY_H
#define PMMPI_RECOVERY_H

#include "journal.h"

#include <stdint.h>

enum recovery_result {
    RECOVERED,
    /* What is there is no log, or can't be understood. It was left as it was. */
    RECOVERY_REFUSED,
    RECOVERY_FAILED,
};

/*
 * Creates the log if need be, merges what a dead run left in its journals, and takes off a torn
 * last record. *records is then the log's length. Being killed in here loses nothing.
 */
enum recovery_result recover_log(const char *log, uint64_t *records, struct reason *why_not);

/* Names the journal of `rank` in the state, in place of that of `old_rank` if that is there. */
bool list_journal(const char *log, int old_rank, int rank, struct reason *why_not);

/* Adds what the log lacks of a journal. *merged counts its records in the log, and starts as 0. */
bool merge_journal(struct journal *journal, uint64_t *merged, bool sync, struct reason *why_not);

/* Tells the user what has become of the records. */
void say_merge_failed(const char *log, const struct reason *why);

bool all_journals_are_merged(const char *log);

#endif
