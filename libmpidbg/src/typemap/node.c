#include "node.h"

#include "error.h"

int map_too_large(void)
{
    return ERROR(MPID_ERR_UNSUPPORTED,
                 "the type's size or bounds are past the limit of 2^60 bytes");
}

bool run_totals(struct run run, mpid_totals_t *totals)
{
    const mpid_totals_t *one = &run.node->totals;
    int64_t reach;
    *totals = (mpid_totals_t){0};
    if (run.count == 0 || one->elements == 0)
        return true;
    if (!is_within_limit(run.offset) || !multiply_within_limit(run.count - 1, run.stride, &reach) ||
        !multiply_within_limit(run.count, one->size, &totals->size))
        return false;
    totals->elements = run.count * one->elements;
    totals->start = run.offset + one->start + (reach < 0 ? reach : 0);
    totals->end = run.offset + one->end + (reach > 0 ? reach : 0);
    return is_within_limit(totals->start) && is_within_limit(totals->end);
}

struct run run_ascending(struct run run)
{
    if (run.count == 1) {
        run.stride = 0;
    } else if (run.stride < 0) {
        run.offset += (run.count - 1) * run.stride;
        run.stride = -run.stride;
    }
    return run;
}

const struct member *node_member_at(const struct node *node, int64_t element)
{
    int64_t low = 0, high = node->member_count - 1;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (node->members[middle].elements_before <= element)
            low = middle;
        else
            high = middle - 1;
    }
    return &node->members[low];
}
