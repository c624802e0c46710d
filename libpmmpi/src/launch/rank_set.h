/* A set of ranks, with a bit for each. */
#ifndef PMMPI_RANK_SET_H
#define PMMPI_RANK_SET_H

#include "text.h"

/* Far above any job, and low enough that a wrong variable can't make a set huge. */
enum { MAX_RANKS = 1 << 26 };

/* Starts as {0}. Without memory a rank is left out. */
struct rank_set {
    struct text bits;
};

void rank_set_add(struct rank_set *set, long rank);
void rank_set_remove(struct rank_set *set, long rank);
void rank_set_add_all(struct rank_set *set, const struct rank_set *others);
bool rank_set_has(const struct rank_set *set, long rank);
long rank_set_count(const struct rank_set *set);

#endif
