/* What a thread keeps for the simulation, and the hooks by which the translator drives it. */
#ifndef ROOFLINE_TRAFFIC_RECORDER_H
#define ROOFLINE_TRAFFIC_RECORDER_H

#include "bursts.h"
#include "caches/model.h"
#include "coverage.h"
#include "overhead.h"
#include "sites.h"
#include "sparse_array.h"
#include "translator/client.h"

/* What one thread has done at a site. */
struct site_total {
    struct traffic total;
    /* The part of it that the open regions have been given. */
    struct traffic settled;
    struct coverage coverage;
    uint32_t site;
    atomic_bool has_changed;
    struct site_total *next_changed;
};

/* It belongs to a context, and like that is never freed. */
struct recorder {
    struct model *model;
    struct schedule *schedule;
    struct burst burst;
    _Atomic enum activity activity;
    struct window window;
    uint64_t last_exit_ns;
    unsigned exits;
    /* It is draining, so a signal handler that interrupts it must not. */
    atomic_bool is_busy;

    struct overhead overhead, settled_overhead;
    /* The sites whose accesses have grown since they were settled. */
    struct site_total *_Atomic changed;
    /* Of struct site_total by site, and of struct account by operand. */
    struct sparse_array sites, accounts;
};

/* Makes the simulation a client of the translator. It takes no samples if `is_full`. */
bool recorders_open(const struct geometry *geometry, bool is_full, struct reason *why_not);

/* NULL if the context has none yet. */
struct recorder *recorder_of(struct context *context);

/* NULL without memory. */
struct recorder *recorder_obtain(struct context *context);

/* Simulates what the calling thread has recorded, and decides whether it goes on recording. */
void recorder_drain(struct context *context);

/* The filter passes about one access in 32. */
enum { USES_OF_HOT_CODE = 4096 };

/* NULL without memory. */
static inline struct account *recorder_account(struct recorder *recorder, uint32_t operand,
                                               uint32_t site)
{
    struct account *account = sparse_at(&recorder->accounts, operand, sizeof *account);
    if (account && !account->site) {
        struct site_total *total = sparse_at(&recorder->sites, site, sizeof *total);
        account->site = total ? &total->total : NULL;
    }
    if (!account || !account->site)
        return NULL;
    if (recorder->activity == ACTIVITY_MEASURE && ++account->uses == USES_OF_HOT_CODE)
        burst_note_new_code(&recorder->burst);
    return account;
}

#endif
