#include "marks.h"

#include "clock.h"

#define HOLD_NS (100 * NS_PER_MS)

bool marks_offer(struct marks *marks, const struct message *message, int lowest, uint64_t now_ns)
{
    if (marks->has_rank && message->rank > marks->rank)
        return false;
    if (!marks->has_rank || message->rank < marks->rank)
        marks->due_ns = message->rank <= lowest ? 0 : now_ns + HOLD_NS;
    marks->has_rank = marks->has_next = true;
    marks->rank = message->rank;
    marks->next = *message;
    return true;
}

const struct message *marks_take(struct marks *marks, uint64_t now_ns)
{
    if (!marks->has_next || now_ns < marks->due_ns)
        return NULL;
    marks->has_next = false;
    return &marks->next;
}

uint64_t marks_due_ns(const struct marks *marks)
{
    return marks->has_next ? marks->due_ns : UINT64_MAX;
}
