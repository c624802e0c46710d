/* LOG.meta: lines of JSON with what a record can't hold. Readers can do without it. */
#ifndef PMMPI_METADATA_H
#define PMMPI_METADATA_H

#include "sources/source.h"

#include <stdint.h>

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
};

/* A line that can't be written is left out, since the records stand without it. */
void metadata_add_run(const char *log, uint64_t first_record, const struct node_description *nodes,
                      int node_count);
void metadata_add_event(const char *log, const char *kind, int rank, int64_t wtime_us);

#endif
