/*
 * The recording copies do the program's work too. What they add is their time, less what that work
 * takes in the plain copies. A long call shows that itself, and a short one has others like it.
 */
#include "overhead.h"

enum {
    /* Recording an address never adds more. Its stores leave room for fewer misses in flight. */
    MAX_NS_PER_RECORD = 50,
    /* The plain copies need one access for so many recorded ones, to stand for those. */
    RECORDED_PER_PLAIN = 8,
    /* A prime. Where two kinds of call meet, the later takes the place. */
    KIND_COUNT = 509,
    /* In the sums of a kind, each call has this part of the weight of all before it. */
    MEMORY_CALLS = 16,
};

/* Plain calls that are alike. */
struct kind {
    uint64_t key, accesses, elapsed_ns;
};

static struct kind kinds[KIND_COUNT];

void overhead_add(struct overhead *sum, const struct overhead *now, const struct overhead *before)
{
    sum->draining_ns += now->draining_ns - before->draining_ns;
    sum->recording_ns += now->recording_ns - before->recording_ns;
    sum->records += now->records - before->records;
    sum->recorded_accesses += now->recorded_accesses - before->recorded_accesses;
    sum->plain_accesses += now->plain_accesses - before->plain_accesses;
}

static uint64_t key_of(const struct region_call *call)
{
    return (uint64_t)call->busiest_site << 8 | (uint64_t)__builtin_clzll(call->accesses | 1);
}

void overhead_note_plain_call(const struct region_call *call)
{
    struct kind *kind = &kinds[key_of(call) % KIND_COUNT];
    if (kind->key != key_of(call))
        *kind = (struct kind){.key = key_of(call)};
    kind->accesses += call->accesses - kind->accesses / MEMORY_CALLS;
    kind->elapsed_ns += call->elapsed_ns - kind->elapsed_ns / MEMORY_CALLS;
}

/* In integers, so as to leave the program's floating-point flags alone. */
static uint64_t scaled(uint64_t amount, uint64_t times, uint64_t over)
{
    __extension__ typedef unsigned __int128 product;
    return (uint64_t)((product)amount * times / over);
}

static uint64_t at_most(uint64_t amount, uint64_t most)
{
    return amount < most ? amount : most;
}

/* What the call would have taken without the simulation. Where nothing tells, that is all of it. */
static uint64_t plain_ns(const struct overhead *overhead, const struct region_call *call)
{
    uint64_t busy_ns = overhead->draining_ns + overhead->recording_ns;
    if (overhead->plain_accesses > overhead->recorded_accesses / RECORDED_PER_PLAIN &&
        call->elapsed_ns > busy_ns)
        return scaled(call->elapsed_ns - busy_ns,
                      overhead->plain_accesses + overhead->recorded_accesses,
                      overhead->plain_accesses);
    const struct kind *kind = &kinds[key_of(call) % KIND_COUNT];
    if (kind->key == key_of(call) && kind->accesses > 0)
        return scaled(kind->elapsed_ns, call->accesses, kind->accesses);
    return call->elapsed_ns;
}

uint64_t overhead_ns(const struct overhead *overhead, const struct region_call *call)
{
    uint64_t known_ns = plain_ns(overhead, call) + overhead->draining_ns;
    uint64_t added_ns = call->elapsed_ns - at_most(known_ns, call->elapsed_ns);
    uint64_t most_ns = at_most(overhead->recording_ns, overhead->records * MAX_NS_PER_RECORD);
    return overhead->draining_ns + at_most(added_ns, most_ns);
}
