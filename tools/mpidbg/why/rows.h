/* Ranks that do the same thing at the same place, as the rows of a table. */
#ifndef MPIDBG_TOOL_ROWS_H
#define MPIDBG_TOOL_ROWS_H

#include "diagnosis.h"

enum column { COLUMN_RANKS, COLUMN_CALL, COLUMN_SITE, COLUMN_WAITS, COLUMN_COUNT };

struct row {
    rank_array ranks, waits_for;
    /* No wait is certain, and `waits_for` has those that it may wait for. */
    bool is_uncertain;
    char *cells[COLUMN_COUNT];
    bool is_stuck;
};

struct rows {
    /* In order of their first ranks. */
    ARRAY_OF(struct row) shown;
    /* The ranks that have no row, because there would be more than `most`. */
    rank_array left_out;
};

/* The cycle and the ranks that hold others up are the last to be left out. */
struct rows rows_of(const struct diagnosis *diagnosis, size_t most);
void rows_free(struct rows *rows);

#endif
