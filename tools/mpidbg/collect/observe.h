/*
 * Reads the ranks of this node, and watches them for a while in between.
 *
 * A first look at each rank finds its calls and puts counters on them. A second, after the
 * interval, reads all. Ranks are stopped one at a time: a counter that is still 0 proves that the
 * call has lasted from one look to the other, so all such calls have overlapped for the interval.
 */
#ifndef MPIDBG_TOOL_OBSERVE_H
#define MPIDBG_TOOL_OBSERVE_H

#include "processes.h"
#include "state/job.h"

enum cue {
    CUE_GO_ON,
    /* The interval hasn't begun yet, as other nodes aren't ready. */
    CUE_HOLD,
    /* Give up, and read nothing more. */
    CUE_STOP
};

struct observation {
    /* 0 takes a single look. */
    int64_t interval_ms;
    /* Reads requests and messages alone, which works on a process that isn't stopped. */
    bool queues_only, no_stop;
    /* Give up at the first sign of progress. */
    bool until_progress;
    /* May be NULL. It is called some ten times a second, from when all counters are in place. */
    enum cue (*next_cue)(void *data);
    void *data;
};

/* Adds the processes to the job. Returns false, with none added, if it gave up. */
bool observe_processes(struct job *job, const process_array *processes,
                       const struct observation *observation);

void observe_core(struct job *job, const char *path, bool queues_only);

#endif
