/* A set of world ranks, kept as evenly spaced runs so that a large communicator stays small. */
#ifndef MPIDBG_TOOL_RANK_SET_H
#define MPIDBG_TOOL_RANK_SET_H

#include "answers/checked.h"

struct rank_run {
    int first, last, step;
};

/* A set starts as {0}. Its runs ascend. */
struct rank_set {
    ARRAY_OF(struct rank_run) runs;
};

typedef ARRAY_OF(int) rank_array;

/* The rank must be above all that are in the set. */
void rank_set_add(struct rank_set *set, int rank);
/* The ranks may come in any order. */
struct rank_set rank_set_of(const int ranks[], int count);
bool rank_set_has(const struct rank_set *set, int rank);
int rank_set_compare(const struct rank_set *a, const struct rank_set *b);
void rank_set_free(struct rank_set *set);

/* Walks a set in ascending order. It starts as {set}. */
struct rank_cursor {
    const struct rank_set *set;
    size_t run;
    int offset;
};

/* Returns -1 after the last rank. */
int rank_cursor_next(struct rank_cursor *cursor);

/* Sorts the ranks, and drops those that repeat. */
void rank_array_sort(rank_array *ranks);

/* Prints "rank 3" or "ranks 0-2,5", in a few runs at most. */
void print_rank_phrase(FILE *out, const rank_array *ranks);

#endif
