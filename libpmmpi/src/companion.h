/* LOG.meta: lines of JSON with what a record can't hold. Readers can do without it. */
#ifndef PMMPI_COMPANION_H
#define PMMPI_COMPANION_H

#include <stdbool.h>
#include <stdint.h>

/* Holds no pointers, since it travels between ranks. */
struct node_description {
    int rank;
    bool simulated;
    char name[128];
    char source[32];
    /* One moment on the log's clock and on the wall clock. */
    int64_t wtime_us;
    int64_t unix_time_us;
};

/* A failure to write either line is passed over. */
void companion_add_run(const char *log, uint64_t first_record, const struct node_description *nodes,
                       int node_count);
void companion_add_restart(const char *log, int rank, int64_t wtime_us);

#endif
