/* Ways of learning what a thread did. A back end knows nothing of teams, locations or the table. */
#ifndef ROOFLINE_COUNTERS_H
#define ROOFLINE_COUNTERS_H

#include "counters/mix.h"
#include "diagnostic.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct work {
    uint64_t flops;
    uint64_t bytes;
};

enum { MAX_COUNTERS = 16 };

/* What exact counts know of a thread at one time. */
struct snapshot {
    struct mix mix;
    uint64_t detach_count;
};

/* A thread's running counts at the start of a region. Only the back end reads them. */
struct counter_mark {
    union {
        long long values[MAX_COUNTERS];
        struct snapshot snapshot;
    };
};

/* A count of what all the threads of the process do, as the back end keeps it. */
struct all_threads;

struct thread_work {
    int pu;
    /* Of the last thread, where several have followed one another. */
    pid_t thread_id;
    struct work work;
    bool partial;
    struct mix mix;
};

struct counter_backend {
    /* The table's `type` column. */
    const char *row_type;
    bool takes_callers_numbers;
    /* Once for each run. False where this back end would not really count. */
    bool (*open)(struct reason *why_not);
    /* The rest run in the thread that they count. NULL where this one can't be. */
    void *(*open_thread)(struct reason *why_not);
    /*
     * Both report their own failures. `work` comes in holding the caller's numbers, if the back end
     * takes them, or else zeros. After a failure it holds what is known.
     */
    bool (*begin)(void *thread, struct counter_mark *mark);
    bool (*end)(void *thread, const struct counter_mark *mark, struct work *work);
    /* Optional. Right after `end`, the mix of the region that has ended. */
    void (*mix_since)(void *thread, const struct counter_mark *mark, struct mix *mix);
    /* Optional. In place of `end`, for a region that gets no rows. */
    void (*drop)(void *thread);
    void (*close_thread)(void *thread);
    /* Optional. In a forked child, whose counters are still its parent's. */
    void (*abandon_after_fork)(void);
    /* The child can count for itself from then on. */
    bool counts_in_child;

    /*
     * Optional, for forced regions. `call_team` has each thread of the team, the caller too, call
     * `join_all_threads` with the caller's `thread` as its leader. NULL without memory.
     */
    struct all_threads *(*begin_all_threads)(void *thread, void (*call_team)(void *),
                                             void *argument);
    void (*join_all_threads)(void *thread, void *leader);
    /* Returns the length of *threads, which is to be freed. With NULL for that, it only ends it. */
    size_t (*end_all_threads)(void *thread, struct all_threads *region,
                              struct thread_work **threads);
};

extern const struct counter_backend exact_counters;
extern const struct counter_backend manual_counters;
extern const struct counter_backend papi_counters;

struct setup;

/*
 * Opens the back end that ROOFLINE_COUNTERS asks for, or else the manual one. If `auto` or `best`
 * found no counters, *hint says why; otherwise it is empty.
 */
const struct counter_backend *counters_choose(const struct setup *setup, struct reason *hint);

void counters_abandon_after_fork(void);

#endif
