/* The traffic of marked regions. */
#include "array.h"
#include "recorder.h"
#include "traffic.h"

#include <inttypes.h>
#include <pthread.h>

struct site_sum {
    /* 0 in an empty slot. */
    uint32_t site;
    struct traffic traffic;
};

struct thread_overhead {
    const struct recorder *recorder;
    struct overhead overhead;
};

struct traffic_sums {
    /* A hash table, whose size is a power of two. */
    struct site_sum *slots;
    size_t slot_count, used;
    bool is_incomplete;

    /* While the region is open. The context is NULL for all threads. */
    struct context *context;
    struct {
        struct thread_overhead *items;
        size_t count, capacity;
    } threads;
    struct traffic_sums *next_open;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct traffic_sums *open_sums;

/* The table */

static struct site_sum *slot_for(const struct traffic_sums *sums, uint32_t site)
{
    size_t index = site * (size_t)0x9e3779b1;
    while (sums->slots[index %= sums->slot_count].site && sums->slots[index].site != site)
        index++;
    return &sums->slots[index];
}

static bool grow(struct traffic_sums *sums)
{
    struct traffic_sums larger = {.slot_count = sums->slot_count ? 4 * sums->slot_count : 16};
    larger.slots = calloc(larger.slot_count, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < sums->slot_count; i++)
        if (sums->slots[i].site)
            *slot_for(&larger, sums->slots[i].site) = sums->slots[i];
    free(sums->slots);
    sums->slots = larger.slots;
    sums->slot_count = larger.slot_count;
    return true;
}

static void add_site(struct traffic_sums *sums, uint32_t site, const struct traffic *traffic)
{
    if (4 * sums->used >= 3 * sums->slot_count && !grow(sums)) {
        sums->is_incomplete = true;
        return;
    }
    struct site_sum *slot = slot_for(sums, site);
    sums->used += slot->site == 0;
    slot->site = site;
    traffic_add(&slot->traffic, traffic);
}

void traffic_free(struct traffic_sums *sums)
{
    if (!sums)
        return;
    free(sums->slots);
    free(sums->threads.items);
    free(sums);
}

void traffic_merge(struct traffic_sums **total, struct traffic_sums *part)
{
    if (!*total || !part) {
        *total = *total ? *total : part;
        return;
    }
    for (size_t i = 0; i < part->slot_count; i++)
        if (part->slots[i].site)
            add_site(*total, part->slots[i].site, &part->slots[i].traffic);
    (*total)->is_incomplete |= part->is_incomplete;
    traffic_free(part);
}

void traffic_write_json(struct text *text, const struct traffic_sums *sums)
{
    if (!sums || sums->is_incomplete) {
        text_printf(text, "null");
        return;
    }
    struct pool pool = {0};
    struct traffic total = {0};
    for (size_t i = 0; i < sums->slot_count; i++)
        pool_add(&pool, &sums->slots[i].traffic);
    for (size_t i = 0; i < sums->slot_count; i++) {
        struct traffic estimate = site_estimate(&sums->slots[i].traffic, &pool);
        traffic_add(&total, &estimate);
    }
    for (int i = 0; i < TRAFFIC_COLUMN_COUNT; i++)
        text_printf(text, "%s\"%s\": %" PRIu64, i == 0 ? "{" : ", ", traffic_columns[i],
                    total.columns[i]);
    text_printf(text, "}");
}

/* Settling: handing what a thread has done since the last time to the regions that are open */

static bool covers(const struct traffic_sums *sums, const struct context *context)
{
    return !sums->context || sums->context == context;
}

static void add_overhead(struct traffic_sums *sums, const struct recorder *recorder,
                         const struct overhead *now)
{
    size_t i = 0;
    while (i < sums->threads.count && sums->threads.items[i].recorder != recorder)
        i++;
    if (i == sums->threads.count) {
        if (!ARRAY_MAKE_ROOM(&sums->threads))
            return;
        sums->threads.items[sums->threads.count++] = (struct thread_overhead){.recorder = recorder};
    }
    overhead_add(&sums->threads.items[i].overhead, now, &recorder->settled_overhead);
}

static void settle_site(const struct context *context, struct site_total *site)
{
    struct traffic now = site->total, gain;
    for (int i = 0; i < TRAFFIC_COLUMN_COUNT; i++)
        gain.columns[i] = now.columns[i] - site->settled.columns[i];
    gain.weighted_accesses = now.weighted_accesses - site->settled.weighted_accesses;
    site->settled = now;
    for (struct traffic_sums *sums = open_sums; sums; sums = sums->next_open)
        if (covers(sums, context))
            add_site(sums, site->site, &gain);
}

/* The last `late_ns` of draining came after the clock of a region that ends, and are kept back. */
static void settle(struct context *context, uint64_t late_ns)
{
    translator_collect(context);
    struct recorder *recorder = recorder_of(context);
    if (!recorder)
        return;
    for (struct site_total *site = atomic_exchange(&recorder->changed, NULL), *next; site;
         site = next) {
        next = site->next_changed;
        site->has_changed = false;
        settle_site(context, site);
    }
    struct overhead now = recorder->overhead;
    now.draining_ns -= late_ns;
    for (struct traffic_sums *sums = open_sums; sums; sums = sums->next_open)
        if (covers(sums, context))
            add_overhead(sums, recorder, &now);
    recorder->settled_overhead = now;
}

static void settle_others(const struct context *caller)
{
    for (struct context *other = NULL; (other = translator_next_context(other));)
        if (other != caller)
            settle(other, 0);
}

/* Time */

/* Threads are simulated side by side, so the region was delayed as much as its busiest one. */
static uint64_t delay_ns(const struct traffic_sums *sums, const char *label, uint64_t elapsed_ns)
{
    struct overhead most = {0};
    for (size_t i = 0; i < sums->threads.count; i++) {
        const struct overhead *each = &sums->threads.items[i].overhead;
        if (each->recorded_accesses > most.recorded_accesses ||
            (most.recorded_accesses == 0 && each->plain_accesses > most.plain_accesses))
            most = *each;
    }
    return overhead_of_call(&most, label, elapsed_ns);
}

/* Beginning and ending */

static void forget_parents_regions(void)
{
    pthread_mutex_init(&lock, NULL);
    open_sums = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parents_regions);
}

static void open_for(struct context *caller, struct traffic_sums *sums)
{
    recorder_drain(caller);
    if (recorder_of(caller))
        model_probe_soon(recorder_of(caller)->model);
    pthread_mutex_lock(&lock);
    settle(caller, 0);
    if (!sums->context)
        settle_others(caller);
    sums->next_open = open_sums;
    open_sums = sums;
    pthread_mutex_unlock(&lock);
}

/* Like traffic_end(), it leaves the cache, whose polls would drain while it holds the locks. */
struct traffic_sums *traffic_begin(bool of_all_threads)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!traffic_is_on())
        return NULL;
    bool was_inside = translator_pause();
    pthread_once(&once, watch_forks);
    struct context *caller = translator_context();
    struct traffic_sums *sums = caller ? calloc(1, sizeof *sums) : NULL;
    if (sums) {
        sums->context = of_all_threads ? NULL : caller;
        open_for(caller, sums);
    }
    if (was_inside)
        translator_resume();
    return sums;
}

static uint64_t drain_timed(struct context *caller)
{
    const struct recorder *recorder = recorder_of(caller);
    uint64_t earlier_ns = recorder ? recorder->overhead.draining_ns : 0;
    recorder_drain(caller);
    return recorder ? recorder->overhead.draining_ns - earlier_ns : 0;
}

/* Returns the delay. */
static uint64_t close_for(struct context *caller, struct traffic_sums *sums, const char *label,
                          uint64_t elapsed_ns)
{
    uint64_t late_ns = caller ? drain_timed(caller) : 0;
    pthread_mutex_lock(&lock);
    if (caller)
        settle(caller, late_ns);
    if (!sums->context)
        settle_others(caller);
    struct traffic_sums **link = &open_sums;
    while (*link && *link != sums)
        link = &(*link)->next_open;
    if (*link)
        *link = sums->next_open;
    uint64_t ns = delay_ns(sums, label, elapsed_ns);
    pthread_mutex_unlock(&lock);
    return ns;
}

uint64_t traffic_end(struct traffic_sums *sums, const char *label, uint64_t elapsed_ns)
{
    if (!sums)
        return 0;
    bool was_inside = translator_pause();
    uint64_t ns = close_for(translator_context(), sums, label, elapsed_ns);
    if (was_inside)
        translator_resume();
    return ns;
}
