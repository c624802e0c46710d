#include "rank_set.h"

#include "answers/order.h"
#include "answers/rank_list.h"

enum { MAX_RUNS_IN_A_PHRASE = 4 };

void rank_set_add(struct rank_set *set, int rank)
{
    struct rank_run *run = set->runs.count > 0 ? &set->runs.items[set->runs.count - 1] : NULL;
    if (run && (run->first == run->last || rank - run->last == run->step))
        *run = (struct rank_run){run->first, rank, rank - run->last};
    else
        APPEND(&set->runs, (struct rank_run){rank, rank, 1});
}

struct rank_set rank_set_of(const int ranks[], int count)
{
    rank_array sorted = {0};
    struct rank_set set = {0};
    for (int i = 0; i < count; i++)
        APPEND(&sorted, ranks[i]);
    rank_array_sort(&sorted);
    for (size_t i = 0; i < sorted.count; i++)
        rank_set_add(&set, sorted.items[i]);
    free(sorted.items);
    return set;
}

static int locate(const void *key, const void *item)
{
    int rank = *(const int *)key;
    const struct rank_run *run = item;
    return (rank > run->last) - (rank < run->first);
}

bool rank_set_has(const struct rank_set *set, int rank)
{
    if (set->runs.count == 0)
        return false;
    const struct rank_run *run =
        bsearch(&rank, set->runs.items, set->runs.count, sizeof *run, locate);
    return run && (rank - run->first) % run->step == 0;
}

int rank_set_compare(const struct rank_set *a, const struct rank_set *b)
{
    ORDER_BY(COMPARE(b->runs.count, a->runs.count));
    return a->runs.count > 0
               ? memcmp(a->runs.items, b->runs.items, a->runs.count * sizeof *a->runs.items)
               : 0;
}

void rank_set_free(struct rank_set *set)
{
    free(set->runs.items);
}

int rank_cursor_next(struct rank_cursor *cursor)
{
    if (cursor->run == cursor->set->runs.count)
        return -1;
    const struct rank_run *run = &cursor->set->runs.items[cursor->run];
    int rank = run->first + cursor->offset;
    cursor->offset = rank == run->last ? 0 : cursor->offset + run->step;
    cursor->run += rank == run->last;
    return rank;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

void rank_array_sort(rank_array *ranks)
{
    size_t kept = 0;
    SORT(ranks, ascending);
    for (size_t i = 0; i < ranks->count; i++)
        if (kept == 0 || ranks->items[i] != ranks->items[kept - 1])
            ranks->items[kept++] = ranks->items[i];
    ranks->count = kept;
}

void print_rank_phrase(FILE *out, const rank_array *ranks)
{
    fputs(ranks->count == 1 ? "rank " : "ranks ", out);
    print_ranks(out, ranks->items, (int)ranks->count, MAX_RUNS_IN_A_PHRASE);
}
