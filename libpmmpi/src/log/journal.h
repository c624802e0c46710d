/* One monitor's records, each written as it is taken. A journal only grows. */
#ifndef PMMPI_JOURNAL_H
#define PMMPI_JOURNAL_H

#include "diagnostic.h"
#include "record.h"

#include <stddef.h>
#include <stdint.h>

struct journal {
    /* -1 for a journal that could not be made, which is empty. */
    int fd;
    uint64_t records;
    /* Writing past `ulimit -f` raises a signal. */
    bool size_is_limited;
};

bool journal_create(struct journal *journal, const char *log, int rank, struct reason *why_not);

/* Opens one that a dead run left. A missing one is empty, and a torn last record is left out. */
bool journal_open_old(struct journal *journal, const char *log, int rank, struct reason *why_not);

bool journal_append(struct journal *journal, const struct record *record, struct reason *why_not);

/* False with errno set on failure. */
bool journal_read(const struct journal *journal, uint64_t first, size_t count, struct record *out);

void journal_close(struct journal *journal);
void journal_remove(const char *log, int rank);

/* True if the log's folder holds any journal. */
bool journal_any_exists(const char *log);

#endif
