/* A node's energy from its first measurement to its last, of the parts in pmmpi-report's total. */
#ifndef PMMPI_ENERGY_TOTAL_H
#define PMMPI_ENERGY_TOTAL_H

#include "sources/source.h"

struct counter_span {
    /* When it took its last value. 0 until it has had one. */
    uint64_t changed_ns;
    double first;
    double last;
    bool is_unread;
    bool is_short;
};

/* Starts as {0}. */
struct energy_total {
    /* The node, its CPUs, its memory, and then each accelerator. */
    struct counter_span spans[3 + MAX_ACCELERATORS];
    bool has_gap;
};

struct energy_sum {
    /* NaN if nothing was measured. */
    double joules;
    /* False if a gap, a missing last reading or a stalled counter may have left some out. */
    bool is_complete;
    /* False for the sum of the CPUs, the memory and the accelerators. */
    bool is_whole_node;
};

/* `refresh_ms` is that of the node's meter. */
void energy_total_add(struct energy_total *total, const struct measurement *measurement,
                      int accelerator_count, enum read_status status, int refresh_ms,
                      uint64_t now_ns);

struct energy_sum energy_total_sum(const struct energy_total *total);

#endif
