/* The client of the translator that adds up what each thread runs, and readings of those sums. */
#ifndef ROOFLINE_EXACT_SNAPSHOT_H
#define ROOFLINE_EXACT_SNAPSHOT_H

#include "counters/counters.h"
#include "translator/context.h"

/* What the client keeps in each context. */
struct thread_totals {
    struct mix all;
    /* The part that ran while no region, of this thread or of a leader, was counting it. */
    struct mix unclaimed;
    /* Unlike the context's own, it outlasts the thread. */
    _Atomic pid_t thread_id;
    atomic_ullong teams_joined;
    /* The present thread has started a region, or joined a forced one. */
    atomic_bool has_regions;
};

extern struct client exact_client;

static inline struct thread_totals *totals_of(struct context *context)
{
    return translator_storage(context, &exact_client);
}

/* Of the calling thread, which is out of the cache, and of any other. */
void snapshot_take_own(struct context *context, struct snapshot *snapshot);
void snapshot_take(struct context *context, struct snapshot *snapshot);

/* Makes `snapshot` what happened since `start`. False, with a message, if work went uncounted. */
bool snapshot_subtract(struct snapshot *snapshot, const struct snapshot *start,
                       const struct context *context);

struct work work_of(const struct mix *mix);

/* Follows a thread's leaders for at most so many steps, as reused contexts can form a ring. */
enum { MAX_LEADERS = 16 };

#endif
