#include "recorder.h"

#include "caches/job_memory.h"
#include "clock.h"
#include "drain.h"
#include "errors.h"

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

/* NULL without memory. */
static struct recorder *obtain_recorder(struct context *context)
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

static void drain_and_choose(struct context *context, struct recorder *recorder)
{
    if (recorder->exits++ % EXITS_PER_LOOK == 0)
        join_nearest_l3(recorder);
    if (!recorder->schedule)
        return;
    simulate_buffer(recorder, &storage_of(context)->buffer);
    enum activity next = next_activity(recorder);
    if (next == recorder->activity)
        return;
    /* The counts so far are sampled or not by the activity that ends. */
    if ((next == ACTIVITY_MEASURE) != (recorder->activity == ACTIVITY_MEASURE))
        translator_collect(context);
    recorder->activity = next;
    model_probe_soon(recorder->model);
}

void recorder_drain(struct context *context)
{
    struct recorder *recorder = obtain_recorder(context);
    if (recorder && !atomic_exchange(&recorder->is_busy, true)) {
        drain_and_choose(context, recorder);
        recorder->is_busy = false;
    }
    address_buffer_empty(&storage_of(context)->buffer);
    translator_instrument(context, recorder && recorder->activity != ACTIVITY_REST);
}

/* Exact counts */

static uint64_t accesses_of_a_run(const struct counter *counter)
{
    uint64_t accesses = 0;
    for (size_t i = counter->first; i < counter->end; i++) {
        struct amounts fixed = counter->trace->instructions[i].cost.fixed;
        accesses += (uint64_t)(fixed.bytes_loaded > 0) + (fixed.bytes_stored > 0);
    }
    return accesses;
}

/* Elements count as an access for each 8 bytes, or a string of bytes would outweigh all else. */
static int64_t accesses_of(const struct counter *counter, int64_t count)
{
    if (counter->kind == COUNTER_FALL_THROUGH)
        return 0;
    if (counter->kind != COUNTER_ELEMENTS)
        return count * (int64_t)accesses_of_a_run(counter);
    struct amounts each = counter->trace->instructions[counter->first].cost.per_element;
    return (count * (each.bytes_loaded + each.bytes_stored) + 7) / 8;
}

static void note_change(struct recorder *recorder, struct site_total *total, uint32_t site)
{
    if (atomic_exchange(&total->has_changed, true))
        return;
    total->site = site;
    total->next_changed = recorder->changed;
    while (!atomic_compare_exchange_weak(&recorder->changed, &total->next_changed, total)) {
    }
}

static void count_accesses(struct context *context, const struct counter *counter, int64_t count)
{
    uint64_t accesses = (uint64_t)accesses_of(counter, count);
    struct recorder *recorder = accesses ? obtain_recorder(context) : NULL;
    if (!recorder)
        return;
    const struct trace *trace = counter->trace;
    bool has_elements = counter->kind == COUNTER_ELEMENTS;
    uint32_t site =
        site_number(trace_address_of(trace, has_elements ? counter->first : 0), has_elements);
    struct site_total *total = site ? sparse_at(&recorder->sites, site, sizeof *total) : NULL;
    if (!total)
        return;
    bool was_recorded = trace->place.mode == MODE_INSTRUMENTED;
    *(was_recorded ? &recorder->overhead.recorded_accesses : &recorder->overhead.plain_accesses) +=
        accesses;
    total->total.columns[TRAFFIC_ACCESSES] += accesses;
    if (was_recorded)
        total->total.columns[TRAFFIC_RECORDED_ACCESSES] += accesses;
    if (was_recorded && recorder->activity == ACTIVITY_MEASURE)
        total->total.columns[TRAFFIC_SAMPLED_ACCESSES] += accesses;
    note_change(recorder, total, site);
}

/* The client */

static void instrument_trace(struct trace_builder *builder)
{
    address_trace_begin(builder, client.storage_offset, operand_add);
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
                             .on_count = count_accesses,
                             .on_thread_end = recorder_drain,
                             .on_process_end = recorder_drain,
                             .polls = !is_full,
                             .storage_bytes = sizeof(struct storage)};
    if (!translator_add_client(&client))
        return FAIL(why_not, "the translator has no room for another client");
    translator_instrument_all();
    return true;
}
