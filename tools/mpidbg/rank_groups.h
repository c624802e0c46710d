/* The answers of many targets: each type or communicator once, under the ranks that have it. */
#ifndef MPIDBG_TOOL_RANK_GROUPS_H
#define MPIDBG_TOOL_RANK_GROUPS_H

#include "answers/questions.h"

struct rank_groups;

/* The question must outlast the groups. */
struct rank_groups *rank_groups_new(const struct question *question);

/*
 * Takes over a finished answer from malloc(). `target` must outlast the groups. `rank` is in
 * MPI_COMM_WORLD, or -1 if it is unknown.
 */
void rank_groups_add(struct rank_groups *groups, const char *target, int rank,
                     struct answer *answer);

/* What most ranks share is printed first, and so the odd ones out come last. */
void rank_groups_print(struct rank_groups *groups, FILE *out);
void rank_groups_free(struct rank_groups *groups);

#endif
