/*
 * A node's sources as one: each quantity comes from the best source that has it. The caller gives
 * the time of each call, on a clock that never goes back.
 */
#ifndef PMMPI_NODE_METER_H
#define PMMPI_NODE_METER_H

#include "settings.h"

struct open_source {
    const struct energy_source *source;
    void *state;
    /* Its quantities are those that are taken from it. */
    struct source_offer offer;
};

struct node_meter {
    struct open_source sources[SOURCE_COUNT];
    int source_count;
    int accelerator_count;
    /* As in the offers. */
    uint64_t accelerator_ids[MAX_ACCELERATORS];
    /* The source whose offer is partial, or NULL. It is set even if node_meter_open fails. */
    const struct energy_source *partial_source;
    int refresh_ms;
    /* That of the quickest source. */
    int shortest_refresh_ms;
    bool needs_polling;
    bool is_estimate;
    /* Counters were passed over for want of permission. */
    bool was_denied;
};

/* *why_not says why there is no meter, or else what was denied. */
bool node_meter_open(struct node_meter *meter, const struct settings *settings, uint64_t now_ns,
                     struct reason *why_not);

/* The first source that gives any of these quantities, or NULL. */
const struct open_source *node_meter_source_of(const struct node_meter *meter, unsigned quantities);

enum read_status node_meter_read(struct node_meter *meter, uint64_t now_ns, struct measurement *out,
                                 struct reason *why_failed);
void node_meter_poll(struct node_meter *meter, uint64_t now_ns);
void node_meter_close(struct node_meter *meter);

#endif
