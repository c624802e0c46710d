/* The sizes and ways of the caches that are modelled, and which processors share an L3. */
#ifndef ROOFLINE_TRAFFIC_GEOMETRY_H
#define ROOFLINE_TRAFFIC_GEOMETRY_H

#include "diagnostic.h"
#include "traffic/columns.h"

enum { LINE_BYTES = 64, MAX_PUS = 8192, MAX_L3_COUNT = 256 };

struct cache_size {
    uint64_t bytes;
    unsigned ways;
};

struct geometry {
    /* A machine without an L3 has zeros for it. */
    struct cache_size levels[LEVEL_COUNT];
    unsigned l3_count;
    uint8_t l3_of_pu[MAX_PUS];
};

/* Reads two or three caches, as in "48K/12,1M/16,32M/16". A failure leaves `geometry` as it was. */
bool geometry_read_sizes(struct geometry *geometry, const char *text, struct reason *why_not);

/* Reads the line from traffic_describe_machine(). False if it lacks the sizes. */
bool geometry_read_machine(struct geometry *geometry, const char *text);

#endif
