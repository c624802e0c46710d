/*
 * Runs this program on each node of a Slurm job, and gathers what it prints there.
 *
 * srun mixes the output of its tasks, and cuts long lines. So a collector sends short lines, each
 * with its number. It says when its counters are in place, and starts its interval on a line from
 * its standard input, which all get at once. The nodes' clocks need not agree.
 */
#ifndef MPIDBG_TOOL_SLURM_H
#define MPIDBG_TOOL_SLURM_H

#include "observe.h"
#include "text.h"

/* The option that makes this program a collector. Its value is the job. */
#define COLLECTOR_OPTION "--slurm-node"

struct gathering {
    /* What each node's collector sent. */
    ARRAY_OF(struct text) outputs;
    /* Every collector has sent all that it had. */
    bool is_complete;
    /* A collector gave up on seeing progress, or the caller's cue was to stop. */
    bool has_given_up;
    /* srun has ended with an error. */
    bool has_failed;
};

/* `arguments` end with NULL. Only the interval and the cue of the observation are used. */
struct gathering slurm_gather(const char *job_id, const char *const arguments[],
                              const struct observation *observation);
void gathering_free(struct gathering *gathering);

/* The collector's side. Its cue needs a bool that starts as false. */
enum cue collector_cue(void *has_started);
void collector_send(const char *output, size_t size);
void collector_give_up(void);

#endif
