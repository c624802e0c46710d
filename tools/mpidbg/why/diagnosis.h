/* Why a job hangs, or that it doesn't. */
#ifndef MPIDBG_TOOL_DIAGNOSIS_H
#define MPIDBG_TOOL_DIAGNOSIS_H

#include "waits.h"

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_PROGRESSING,
    VERDICT_WAITING,
    VERDICT_PROBABLE_DEADLOCK,
    VERDICT_DEADLOCK
};

/* Each is for free(). */
typedef ARRAY_OF(char *) sentence_array;

struct diagnosis {
    struct waits waits;
    enum verdict verdict;
    /* For each node of the graph, whether it is in the deadlock or waits for it. */
    bool *stuck;
    rank_array cycle, holding_up, not_read, aborting;
    /* No rank is certain to hold others up, and `holding_up` has those that may. */
    bool is_uncertain;
    /* For a probable deadlock: the doubts that its waits have. */
    bool has_doubt[DOUBT_COUNT];
    /* How long all ranks were watched at once. It is 0 if they weren't, or at different times. */
    int64_t watched_ms;
    bool is_watched, has_progress;
    /* Messages that no receive has matched. */
    endpoint_array unmatched;
    sentence_array hints;
};

/* The job must be arranged, and outlast the diagnosis. */
void diagnose(struct diagnosis *diagnosis, const struct job *job);
void diagnosis_free(struct diagnosis *diagnosis);

/* Adds the likely causes. diagnose() calls this last. */
void find_hints(struct diagnosis *diagnosis);

#endif
