#include "energy_total.h"

#include "sources/plausibility.h"

#include <math.h>

enum { FIELD_SPANS = 3, SPAN_COUNT = FIELD_SPANS + MAX_ACCELERATORS };

/* A whole-node meter that reads less than this share of the node's parts is not sound. */
#define LEAST_SHARE_OF_PARTS 0.9

static void extend(struct counter_span *span, double joules, bool may_rest, int refresh_ms,
                   uint64_t now_ns)
{
    if (!span->changed_ns) {
        span->is_short |= span->is_unread;
        span->first = span->last = joules;
    }
    span->is_unread = isnan(joules);
    if (span->is_unread)
        return;
    if (!span->changed_ns || joules != span->last)
        span->changed_ns = now_ns;
    span->is_short |= !may_rest && is_stall(now_ns - span->changed_ns, refresh_ms);
    span->last = joules;
}

void energy_total_add(struct energy_total *total, const struct measurement *measurement,
                      int accelerator_count, enum read_status status, int refresh_ms,
                      uint64_t now_ns)
{
    total->has_gap |= status >= READ_GAP || measurement->follows_gap;
    for (int i = 0; i < FIELD_SPANS; i++)
        extend(&total->spans[i], measurement->reading.fields[NODE_ENERGY + i], false, refresh_ms,
               now_ns);
    for (int i = 0; i < accelerator_count; i++) {
        const struct accelerator_reading *reading = &measurement->accelerators[i];
        extend(&total->spans[FIELD_SPANS + i], reading->joules, !isgreater(reading->watts, 0),
               refresh_ms, now_ns);
    }
}

static struct energy_sum sum_of(const struct energy_total *total, int first, int end)
{
    struct energy_sum sum = {.joules = NAN, .is_complete = !total->has_gap};
    for (const struct counter_span *span = total->spans + first; span < total->spans + end;
         span++) {
        if (!span->changed_ns)
            continue;
        sum.joules = (isnan(sum.joules) ? 0 : sum.joules) + (span->last - span->first);
        sum.is_complete &= !span->is_short && !span->is_unread;
    }
    return sum;
}

struct energy_sum energy_total_sum(const struct energy_total *total)
{
    struct energy_sum node = sum_of(total, 0, 1), parts = sum_of(total, 1, SPAN_COUNT);
    node.is_whole_node = true;
    return isnan(node.joules) || isless(node.joules, LEAST_SHARE_OF_PARTS * parts.joules) ? parts
                                                                                          : node;
}
