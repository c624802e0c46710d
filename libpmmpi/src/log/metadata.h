/* LOG.meta: lines of JSON with what a record can't hold. Readers can do without it. */
#ifndef PMMPI_METADATA_H
#define PMMPI_METADATA_H

#include "sources/source.h"
#include "text.h"

#include <stdint.h>

/* Over a node's part of a run. */
struct cpu_times {
    /* All the node's CPUs, at work and in all. 0 in all_us where these are unknown. */
    int64_t busy_us;
    int64_t all_us;
    /* -1 if it is unknown. */
    int64_t job_us;
};

enum node_stage { NODE_IS_LINKED, NODE_IS_RUNNING, NODE_HAS_ENDED };

/* Holds no pointers, since it travels between ranks. */
struct node_description {
    int rank;
    bool simulated;
    char name[128];
    /* All its sources, joined by "+", and the one for each of node_parts, or "". */
    char source[48];
    char source_of[PART_COUNT][16];
    char scope[16];
    int accelerator_count;
    int refresh_ms;
    /* 0 unless the run is sampled. */
    uint64_t sample_ns;
    bool estimated;
    int64_t model_idle_mw;
    int64_t model_full_mw;
    /* One moment on the log's clock and on the wall clock. */
    int64_t wtime_us;
    int64_t unix_time_us;
    enum node_stage stage;
    /* The signal that a rank is known to have died of, or 0. */
    int signal;
    /* That of a rank that is known to have failed, or 0. */
    int exit_status;
    bool has_unknown_ending;
    struct cpu_times cpu;
};

/* Where a run's line is in the file. It starts as {0}. */
struct metadata_place {
    uint64_t offset;
    uint64_t length;
};

struct run_description {
    uint64_t first_record;
    const char *program;
    /* From metadata_describe_job. */
    const struct text *job;
    const struct node_description *nodes;
    int node_count;
    /* The ranks that pmmpi-run has started on those nodes, or 0 for another kind of run. */
    long logged_ranks;
};

/* `command` ends with NULL. `ranks` is -1 if it is unknown, and `label` may be NULL. */
void metadata_describe_job(struct text *job, char *const command[], long ranks, const char *label);

/*
 * Adds the run's line, or replaces the one at *place. Nothing else may write the file meanwhile. A
 * line that can't be written is left out, since the records stand without it.
 */
void metadata_write_run(const char *log, const struct run_description *run,
                        struct metadata_place *place);

/* Takes off the last run's line, and all after it. */
void metadata_remove_run(const char *log, const struct metadata_place *place);

static inline int64_t microseconds(double seconds)
{
    return (int64_t)(seconds * 1e6);
}

void metadata_add_event(const char *log, const char *kind, int rank, int64_t wtime_us);

#endif
