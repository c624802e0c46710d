/* A list of weighted events, and the flops and bytes that their counts stand for. Knows no PAPI. */
#ifndef ROOFLINE_EVENT_LIST_H
#define ROOFLINE_EVENT_LIST_H

#include "counters/counters.h"

#include <stddef.h>

/* Weights are integers in millionths, so that weighing leaves the floating-point flags alone. */
#define WEIGHT_ONE UINT64_C(1000000)

struct event {
    char name[128];
    /* What one count stands for. */
    uint64_t flops;
    uint64_t bytes;
    /* Loads and stores, whose width has to be inferred. */
    uint64_t accesses;
    /* For that inference: the size of the operands of the arithmetic that this event counts. */
    unsigned operand_bytes;
};

struct event_list {
    int count;
    bool needs_performance_cores;
    struct event events[MAX_COUNTERS];
};

/* The event of that name, added with no weights if it is new. NULL past a limit. */
struct event *event_list_entry(struct event_list *list, const char *name, size_t length,
                               struct reason *why_not);

enum quantity { QUANTITY_FLOPS, QUANTITY_BYTES };

/* Adds "EVENT*weight,EVENT*weight". A weight is a decimal number, and 1 if left out. */
bool event_list_parse(struct event_list *list, const char *text, enum quantity quantity,
                      struct reason *why_not);

/* `counts` has one count for each event. */
struct work event_list_weigh(const struct event_list *list, const uint64_t counts[]);

#endif
