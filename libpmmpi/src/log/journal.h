/* One monitor's records, each written as it is taken. A journal only grows. */
#ifndef PMMPI_JOURNAL_H
#define PMMPI_JOURNAL_H

#include "descriptor.h"
#include "diagnostic.h"
#include "record.h"

#include <stddef.h>
#include <stdint.h>

struct journal {
    const char *log;
    int rank;
    /* Holds no file for a journal that could not be made, which is empty. */
    struct descriptor file;
    uint64_t records;
    /* Writing past `ulimit -f` raises a signal. */
    bool size_is_limited;
};

/* `log` must outlast the journal. */
bool journal_create(struct journal *journal, const char *log, int rank, struct reason *why_not);

/* Like journal_create, but adds to the journal if it is there. */
bool journal_resume(struct journal *journal, const char *log, int rank, struct reason *why_not);

/* Makes `copy` a journal of the same records under another rank. */
bool journal_copy(struct journal *journal, struct journal *copy, int rank, struct reason *why_not);

/* Opens one that a dead run left. A missing one is empty, and a torn last record is left out. */
bool journal_open_old(struct journal *journal, const char *log, int rank, struct reason *why_not);

bool journal_append(struct journal *journal, const struct record *record, struct reason *why_not);

/* False with errno set on failure. */
bool journal_read(struct journal *journal, uint64_t first, size_t count, struct record *out);

/* Opens the journal again if the program has closed it. -1 with errno set on failure. */
int journal_fd(struct journal *journal);

void journal_close(struct journal *journal);
void journal_remove(const char *log, int rank);

/* True if the log's folder holds any journal. */
bool journal_any_exists(const char *log);

void journal_remove_all(const char *log);

#endif
