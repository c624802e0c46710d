/* Whether a send fits a receive. Each may come from another target. */
#ifndef MPIDBG_TOOL_MATCH_H
#define MPIDBG_TOOL_MATCH_H

#include "answer.h"

#include <mpidbg/mpidbg.h>

enum { SEND, RECEIVE, SIDE_COUNT };

struct side {
    int64_t count;
    /* The map is NULL if it couldn't be read. */
    mpid_typemap_t *map;
    /* The type's name, or else what it was asked for by. */
    char *name;
    /* Where the type is from, or NULL and -1. */
    const char *target;
    int rank;
};

/* Sets the map and the name, or notes why not. */
void side_read(struct side *side, mpid_process_handle_t *process, const char *type,
               struct answer *answer);
void side_free(struct side *side);

/* Returns whether MPI allows the receive to take the send; false too if a side has no map. */
bool print_match(FILE *out, const struct side sides[SIDE_COUNT], bool json, struct answer *answer);

#endif
