#include "overhead.h"

#include "scale.h"

#include <sys/param.h>

enum {
    /* Recording an address never adds more. Its stores leave room for fewer misses in flight. */
    MAX_NS_PER_RECORD = 50,
    /* A call's plain part stands for the rest with one access for so many, and with this time. */
    RECORDED_PER_PLAIN = 8,
    LEAST_PLAIN_NS = 200000,
    /* A prime. Where two kinds of call meet, the later takes the place. */
    KIND_COUNT = 509,
    /* A pace is that of about so many of the last calls. */
    MEMORY_CALLS = 16,
    /* Paces are in nanoseconds for so many accesses. */
    PACE_ACCESSES = 1024,
};

struct pace {
    uint64_t accesses, ns;
};

/* Calls that are alike, in the plain copies alone and in the recording ones alone. */
struct kind {
    uint64_t key;
    struct pace plain, recorded;
};

void overhead_add(struct overhead *sum, const struct overhead *now, const struct overhead *before)
{
    sum->draining_ns += now->draining_ns - before->draining_ns;
    sum->recording_ns += now->recording_ns - before->recording_ns;
    sum->records += now->records - before->records;
    sum->recorded_accesses += now->recorded_accesses - before->recorded_accesses;
    sum->plain_accesses += now->plain_accesses - before->plain_accesses;
}

static struct kind *kind_of(const char *label, uint64_t accesses)
{
    static struct kind kinds[KIND_COUNT];
    uint64_t key = (uint64_t)__builtin_clzll(accesses | 1);
    for (; label && *label; label++)
        key = key * 1000003 + (unsigned char)*label;
    struct kind *kind = &kinds[key % KIND_COUNT];
    if (kind->key != key)
        *kind = (struct kind){.key = key};
    return kind;
}

static void add_to_pace(struct pace *pace, uint64_t accesses, uint64_t ns)
{
    /* A call in which the thread lost its processor would spoil the pace for many others. */
    if (pace->ns > 0 && pace->accesses > 0)
        ns = MIN(ns, 1 + scale(2 * pace->ns, accesses, pace->accesses));
    pace->accesses += accesses - pace->accesses / MEMORY_CALLS;
    pace->ns += ns - pace->ns / MEMORY_CALLS;
}

/* It scales the call's own time, so that calls which take longer than their like still do. */
static uint64_t added_by_like_calls(const struct overhead *overhead, const char *label, uint64_t ns)
{
    uint64_t accesses = overhead->plain_accesses + overhead->recorded_accesses;
    struct kind *kind = kind_of(label, accesses);
    if (overhead->recorded_accesses == 0 || overhead->plain_accesses == 0)
        add_to_pace(overhead->recorded_accesses ? &kind->recorded : &kind->plain, accesses, ns);
    uint64_t plain = scale(kind->plain.ns, PACE_ACCESSES, kind->plain.accesses);
    uint64_t recorded = scale(kind->recorded.ns, PACE_ACCESSES, kind->recorded.accesses);
    if (plain == 0 || recorded <= plain)
        return 0;
    uint64_t added = scale(recorded - plain, overhead->recorded_accesses, accesses);
    return scale(ns, added, plain + added);
}

static uint64_t added_by_recording(const struct overhead *overhead, const char *label, uint64_t ns)
{
    if (overhead->recorded_accesses == 0 || ns < overhead->recording_ns + LEAST_PLAIN_NS ||
        overhead->plain_accesses <= overhead->recorded_accesses / RECORDED_PER_PLAIN)
        return added_by_like_calls(overhead, label, ns);
    uint64_t work_ns =
        scale(ns - overhead->recording_ns, overhead->recorded_accesses, overhead->plain_accesses);
    return overhead->recording_ns - MIN(work_ns, overhead->recording_ns);
}

uint64_t overhead_of_call(const struct overhead *overhead, const char *label, uint64_t elapsed_ns)
{
    uint64_t draining_ns = MIN(overhead->draining_ns, elapsed_ns);
    uint64_t added_ns = added_by_recording(overhead, label, elapsed_ns - draining_ns);
    return draining_ns + MIN(added_ns, overhead->records * MAX_NS_PER_RECORD);
}
