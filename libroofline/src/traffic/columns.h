/* The figures that describe the traffic of some code. docs/roofline-traffic.md defines them. */
#ifndef ROOFLINE_TRAFFIC_COLUMNS_H
#define ROOFLINE_TRAFFIC_COLUMNS_H

#include <stdint.h>

enum level { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_COUNT };

/* The last three have a column for each level, in bytes. */
enum traffic_column {
    TRAFFIC_ACCESSES,
    TRAFFIC_SAMPLED_ACCESSES,
    /* Those that ran in the recording copies, to warm the caches or to be measured. */
    TRAFFIC_RECORDED_ACCESSES,
    /* The lines that the level missed, and so fetched from the one below it. */
    TRAFFIC_FILLS,
    /* Those that it wrote to the one below. */
    TRAFFIC_WRITE_BACKS = TRAFFIC_FILLS + LEVEL_COUNT,
    /* The fills that a cache of twice the size would have spared. */
    TRAFFIC_NEAR_MISSES = TRAFFIC_WRITE_BACKS + LEVEL_COUNT,
    TRAFFIC_COLUMN_COUNT = TRAFFIC_NEAR_MISSES + LEVEL_COUNT,
};

extern const char *const traffic_columns[TRAFFIC_COLUMN_COUNT];

/* Until they are scaled, the bytes carry the weights that coverage.h describes. */
struct traffic {
    uint64_t columns[TRAFFIC_COLUMN_COUNT];
    /* The recorded accesses, with the same weights. */
    uint64_t weighted_accesses;
};

#endif
