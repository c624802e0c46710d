#include "recorder.h"

#include "caches/job_memory.h"
#include "clock.h"
#include "drain.h"
#include "errors.h"
#include "site_counts.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdalign.h>

/* A thread that isn't bound may move to another L3. It looks once in so many exits. */
enum { EXITS_PER_LOOK = 256 };

struct storage {
    struct address_buffer buffer;
    struct recorder *_Atomic recorder;
};

/* What the job keeps for each L3 of the node. A struct shared_l3 follows it. */
struct l3_header {
    alignas(LINE_BYTES) struct schedule schedule;
};

static struct {
    const struct geometry *geometry;
    bool is_full;
    uint32_t salt;
    char *l3s;
    size_t l3_bytes;
    uint32_t *_Atomic other_slices[MAX_L3_COUNT];
    /* The kernel's own, which no preloaded library wraps. NULL if there is none. */
    int (*read_clock)(clockid_t clock, struct timespec *time);
} process;

static struct client client;

static uint64_t now_ns(void)
{
    struct timespec time;
    if (!process.read_clock || process.read_clock(CLOCK_MONOTONIC, &time) != 0)
        return kernel_clock_ns(CLOCK_MONOTONIC);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static struct storage *storage_of(struct context *context)
{
    return translator_storage(context, &client);
}

struct recorder *recorder_of(struct context *context)
{
    return storage_of(context)->recorder;
}

/* Making a recorder */

static uint32_t *other_slices_of(unsigned l3)
{
    if (!process.other_slices[l3]) {
        /* A machine without an L3 would ask for nothing. */
        size_t size = other_slices_bytes(process.geometry) + 1;
        uint32_t *slices = kernel_allocate(size);
        if (slices &&
            !atomic_compare_exchange_strong(&process.other_slices[l3], &(uint32_t *){NULL}, slices))
            KERNEL(munmap, (uintptr_t)slices, size);
    }
    return process.other_slices[l3];
}

static void join_nearest_l3(struct recorder *recorder)
{
    unsigned pu = 0;
    KERNEL(getcpu, (uintptr_t)&pu);
    unsigned l3 = process.geometry->l3_of_pu[pu % MAX_PUS];
    uint32_t *other_slices = other_slices_of(l3);
    if (!other_slices)
        return;
    struct l3_header *header = (struct l3_header *)(process.l3s + l3 * process.l3_bytes);
    recorder->schedule = &header->schedule;
    recorder->model->l3 = (struct l3){(struct shared_l3 *)(header + 1), other_slices};
}

struct recorder *recorder_obtain(struct context *context)
{
    struct storage *storage = storage_of(context);
    if (storage->recorder)
        return storage->recorder;
    size_t size = sizeof(struct recorder) + model_bytes(process.geometry);
    struct recorder *recorder = kernel_allocate(size);
    if (!recorder)
        return NULL;
    recorder->model = model_init(recorder + 1, process.geometry, process.salt);
    if (!atomic_compare_exchange_strong(&storage->recorder, &(struct recorder *){NULL}, recorder))
        KERNEL(munmap, (uintptr_t)recorder, size);
    return storage->recorder;
}

/* Draining */

static void simulate_buffer(struct recorder *recorder, const struct address_buffer *buffer)
{
    uint64_t start_ns = now_ns(), end_ns = start_ns;
    size_t count = address_buffer_count(buffer);
    uint64_t recording_ns =
        recorder->activity == ACTIVITY_REST ? 0 : start_ns - recorder->last_exit_ns;
    if (count > 0) {
        uint64_t accesses = drain(recorder, buffer->records, count);
        end_ns = now_ns();
        recorder->window.length += accesses;
        burst_add(&recorder->burst, accesses, recording_ns, end_ns - start_ns);
    }
    recorder->overhead.records += count;
    recorder->overhead.recording_ns += recording_ns;
    recorder->overhead.draining_ns += end_ns - start_ns;
    recorder->last_exit_ns = end_ns;
}

static enum activity next_activity(struct recorder *recorder)
{
    if (process.is_full)
        return ACTIVITY_MEASURE;
    const struct shared_l3 *l3 = recorder->model->l3.shared;
    struct lru_shape shape = recorder->model->shapes[LEVEL_L3];
    struct l3_progress progress = {l3->requests, l3->fills, (uint64_t)shape.sets * shape.ways};
    return burst_next(&recorder->burst, recorder->schedule, progress, recorder->last_exit_ns);
}

static void begin_window(struct context *context, struct recorder *recorder, enum activity next)
{
    /* The counts so far belong to the activity and the weight that end. */
    if (!translator_collect_and_hold(context))
        return;
    if (next != recorder->activity)
        model_probe_soon(recorder->model);
    recorder->activity = next;
    window_end(&recorder->window, burst_number(&recorder->burst));
    recorder->model->weight =
        next == ACTIVITY_MEASURE
            ? window_weight(&recorder->window, recorder->schedule->accesses_to_measure)
            : WARMING_WEIGHT;
    translator_allow_collecting(context);
}

static void drain_and_choose(struct context *context, struct recorder *recorder)
{
    if (recorder->exits++ % EXITS_PER_LOOK == 0)
        join_nearest_l3(recorder);
    if (!recorder->schedule)
        return;
    simulate_buffer(recorder, &storage_of(context)->buffer);
    enum activity next = next_activity(recorder);
    /* The start has one weight throughout, and so has a full simulation. */
    bool is_weighed = burst_number(&recorder->burst) > 0;
    if (next != recorder->activity || (is_weighed && window_is_full(&recorder->window)))
        begin_window(context, recorder, next);
}

void recorder_drain(struct context *context)
{
    struct recorder *recorder = recorder_obtain(context);
    if (recorder && !atomic_exchange(&recorder->is_busy, true)) {
        drain_and_choose(context, recorder);
        recorder->is_busy = false;
    }
    address_buffer_empty(&storage_of(context)->buffer);
    translator_instrument(context, recorder && recorder->activity != ACTIVITY_REST);
}

/* The client */

static bool instrument_trace(struct trace_builder *builder)
{
    return address_trace_begin(builder, client.storage_offset, operand_add);
}

static void salt_anew(void)
{
    process.salt = (uint32_t)KERNEL(getpid, 0);
}

static void find_clock(void)
{
    void *kernel_code = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (kernel_code)
        *(void **)&process.read_clock = dlsym(kernel_code, "__vdso_clock_gettime");
}

static char *open_l3s(size_t size)
{
    struct reason why_not;
    char *l3s = NULL;
    if (job_has_other_ranks() && !(l3s = job_memory_open(size, &why_not)))
        error_report("%s; each rank is simulated as if it had the L3 to itself", why_not.text);
    return l3s ? l3s : kernel_allocate(size);
}

bool recorders_open(const struct geometry *geometry, bool is_full, struct reason *why_not)
{
    process.geometry = geometry;
    process.is_full = is_full;
    process.l3_bytes = sizeof(struct l3_header) + shared_l3_bytes(geometry);
    process.l3_bytes += -process.l3_bytes % LINE_BYTES;
    process.l3s = open_l3s(geometry->l3_count * process.l3_bytes);
    if (!process.l3s)
        return FAIL(why_not, "out of memory");
    /* A process that is alone needs no salt, so the same addresses give it the same traffic. */
    if (job_has_other_ranks()) {
        salt_anew();
        pthread_atfork(NULL, NULL, salt_anew);
    }
    find_clock();
    client = (struct client){.instrument_trace = instrument_trace,
                             .instrument_instruction = address_trace_instruction,
                             .on_exit = recorder_drain,
                             .on_poll = is_full ? NULL : site_counts_poll,
                             .on_count = site_counts_add,
                             .on_thread_end = recorder_drain,
                             .on_process_end = recorder_drain,
                             .storage_bytes = sizeof(struct storage)};
    if (!translator_add_client(&client))
        return FAIL(why_not, "the translator has no room for another client");
    translator_instrument_all();
    return true;
}
