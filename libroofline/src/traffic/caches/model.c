#include "model.h"

#include "spin_lock.h"

#include <string.h>

enum {
    /* The guard probes in 2 batches of 127, a prime, so as not to keep step with a loop. */
    SLICE_BATCHES = 125,
    /* The first only warms the other slices. */
    PROBE_BATCHES = 2,
    /* With all slices, so many accesses are judged as one batch. */
    ALL_ACCESSES = 16384,
    /* A shorter batch counts as part of the next. */
    MIN_ACCESSES = 1024,
    /* Fewer misses in a batch tell nothing. */
    MIN_MISSES = 64,
    MISSES_PER_LOOK = 128,
    FEW_LINES = 8,
};

/* The low bits of a page's number stay in its tag, as they choose the set in L1. */
enum { KEPT_BITS = 4 };

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Sizes */

static size_t slice_bytes(const struct geometry *geometry, enum level level)
{
    return lru_tag_count(lru_shape_of(geometry->levels[level])) * sizeof(uint32_t);
}

size_t model_bytes(const struct geometry *geometry)
{
    return sizeof(struct model) +
           SLICE_COUNT * (slice_bytes(geometry, LEVEL_L1) + slice_bytes(geometry, LEVEL_L2));
}

size_t shared_l3_bytes(const struct geometry *geometry)
{
    return sizeof(struct shared_l3) + slice_bytes(geometry, LEVEL_L3);
}

size_t other_slices_bytes(const struct geometry *geometry)
{
    return SLICE_COUNT * slice_bytes(geometry, LEVEL_L3);
}

struct model *model_init(void *memory, const struct geometry *geometry, uint32_t salt)
{
    struct model *model = memory;
    for (int level = 0; level < LEVEL_COUNT; level++)
        model->shapes[level] = lru_shape_of(geometry->levels[level]);
    model->slices[LEVEL_L1] = (uint32_t *)(model + 1);
    model->slices[LEVEL_L2] =
        model->slices[LEVEL_L1] + SLICE_COUNT * lru_tag_count(model->shapes[LEVEL_L1]);
    model->salt = salt;
    model->weight = 1;
    model_probe_soon(model);
    return model;
}

/* Finding a set */

static uint32_t scramble(uint64_t value)
{
    value *= GOLDEN_RATIO;
    return (uint32_t)((value ^ value >> 32) * GOLDEN_RATIO >> 32);
}

static uint32_t tag_of(const struct model *model, uint64_t page)
{
    uint32_t hash = scramble(page >> KEPT_BITS ^ (uint64_t)model->salt << 40) | 1;
    return (hash << KEPT_BITS | (uint32_t)(page % (1 << KEPT_BITS))) << 1;
}

static inline uint32_t *set_in(const struct model *model, enum level level, unsigned slice,
                               uint32_t tag)
{
    struct lru_shape shape = model->shapes[level];
    uint32_t *sets = level == LEVEL_L3 ? model->l3.other_slices : model->slices[level];
    sets += slice * lru_tag_count(shape);
    if (level == LEVEL_L3 && slice == SAMPLED_SLICE)
        sets = model->l3.shared->sampled_slice;
    if (shape.sets == 1)
        return sets;
    /* L2 and L3 go by physical address, and the kernel's choice of a frame is as good as random. */
    uint64_t set =
        level == LEVEL_L1 ? (tag >> 1) % shape.sets : (uint64_t)scramble(tag) * shape.sets >> 32;
    return sets + set * 2 * shape.ways;
}

/* Accounts */

static void charge(const struct model *model, struct account *account, unsigned column,
                   uint64_t bytes)
{
    if (!account)
        return;
    bytes *= model->weight * (model->scope == SCOPE_ALL ? 1 : SLICE_COUNT);
    account->own.columns[column] += bytes;
    account->site->columns[column] += bytes;
}

/* Below L1, a write is a whole line that comes back from above, and so needs no fill. */
static inline void charge_result(const struct model *model, struct account *account,
                                 enum level level, struct lru_result result, bool needs_fill)
{
    if (result.missed && needs_fill)
        charge(model, account, TRAFFIC_FILLS + level, LINE_BYTES);
    if (result.was_near && needs_fill)
        charge(model, account, TRAFFIC_NEAR_MISSES + level, LINE_BYTES);
    if (result.written_back)
        charge(model, account, TRAFFIC_WRITE_BACKS + level, LINE_BYTES);
}

/* L3 */

/* Returns whether it needed a fill. */
static bool serve(const struct model *model, const struct l3_request *request)
{
    uint32_t ways = model->shapes[LEVEL_L3].ways;
    uint32_t *set = set_in(model, LEVEL_L3, request->slice, request->tag);
    if (request->kind == ACCESS_NON_TEMPORAL) {
        lru_invalidate(set, ways, request->tag);
        return false;
    }
    bool reads = request->kind == ACCESS_READ;
    struct lru_result result = lru_touch(set, ways, request->tag, !reads);
    charge_result(model, request->account, LEVEL_L3, result, reads);
    return result.missed && reads;
}

static void serve_requests(struct model *model)
{
    if (model->request_count == 0)
        return;
    struct shared_l3 *shared = model->l3.shared;
    /* Going on without the lock can only misplace a few tags. The release then frees a dead one. */
    spin_lock_try(&shared->lock);
    uint64_t requests = 0, fills = 0;
    for (size_t i = 0; i < model->request_count; i++) {
        bool is_sampled = model->requests[i].slice == SAMPLED_SLICE;
        fills += serve(model, &model->requests[i]) && is_sampled;
        requests += is_sampled;
    }
    shared->requests += requests;
    shared->fills += fills;
    spin_lock_release(&shared->lock);
    model->request_count = 0;
}

static void ask_l3(struct model *model, struct l3_request request)
{
    model->requests[model->request_count++] = request;
    if (model->request_count == MAX_L3_REQUESTS)
        serve_requests(model);
}

/* The guard against aliasing */

/*
 * Whether two misses fall in the same slice, modulo `modulus`, half again as often as chance would
 * have it. That holds for a stride which uses only some slices, be the sampled one among them or
 * not.
 */
static bool misses_are_crowded(const struct model *model, int modulus)
{
    uint64_t misses = 0, pairs = 0;
    for (int first = 0; first < modulus; first++) {
        uint64_t count = 0;
        for (int slice = first; slice < SLICE_COUNT; slice += modulus)
            count += model->l1_misses[slice];
        misses += count;
        pairs += count * count - count;
    }
    return misses >= MIN_MISSES && 2 * pairs * (uint64_t)modulus > 3 * (misses * misses - misses);
}

/*
 * Arrays that start at one offset in their pages crowd a few neighbouring slices too, but move on
 * through all of them, and the filter is true to that. So unless many accesses miss, only a pattern
 * that repeats within a few lines counts.
 */
static bool sees_aliasing(const struct model *model)
{
    return misses_are_crowded(model, FEW_LINES) ||
           (4 * model->misses >= model->accesses && misses_are_crowded(model, SLICE_COUNT));
}

static void set_scope(struct model *model, enum model_scope scope, unsigned batches)
{
    model->scope = scope;
    model->batches_left = batches;
}

/* A probe decides as early as it can, since until then one miss may count for 64. */
static void note_miss(struct model *model, unsigned slice)
{
    model->l1_misses[slice]++;
    if (++model->misses % MISSES_PER_LOOK == 0 && model->scope == SCOPE_PROBE &&
        misses_are_crowded(model, FEW_LINES)) {
        serve_requests(model);
        set_scope(model, SCOPE_ALL, 1);
    }
}

/* L1 and L2 */

static void ask_l2(struct model *model, unsigned slice, uint32_t tag, bool writes,
                   struct account *account)
{
    struct lru_result result =
        lru_touch(set_in(model, LEVEL_L2, slice, tag), model->shapes[LEVEL_L2].ways, tag, writes);
    charge_result(model, account, LEVEL_L2, result, !writes);
    if (result.missed && !writes)
        ask_l3(model, (struct l3_request){account, tag, (uint8_t)slice, ACCESS_READ});
    if (result.written_back)
        ask_l3(model,
               (struct l3_request){account, result.written_back, (uint8_t)slice, ACCESS_WRITE});
}

static void bypass_caches(struct model *model, unsigned slice, uint32_t tag, uint64_t bytes,
                          struct account *account)
{
    for (enum level level = LEVEL_L1; level < LEVEL_L3; level++)
        lru_invalidate(set_in(model, level, slice, tag), model->shapes[level].ways, tag);
    ask_l3(model, (struct l3_request){account, tag, (uint8_t)slice, ACCESS_NON_TEMPORAL});
    charge(model, account, TRAFFIC_WRITE_BACKS + LEVEL_L3, bytes);
}

static void touch_line(struct model *model, uint64_t line, uint64_t bytes, enum access_kind kind,
                       struct account *account)
{
    unsigned slice = line % SLICE_COUNT;
    uint32_t tag = tag_of(model, line / SLICE_COUNT);
    bool is_only_probed = slice != SAMPLED_SLICE && model->scope != SCOPE_ALL;
    if (kind == ACCESS_NON_TEMPORAL) {
        if (!is_only_probed)
            bypass_caches(model, slice, tag, bytes, account);
        return;
    }
    struct lru_result result = lru_touch(set_in(model, LEVEL_L1, slice, tag),
                                         model->shapes[LEVEL_L1].ways, tag, kind == ACCESS_WRITE);
    if (result.missed)
        note_miss(model, slice);
    if (!result.missed || is_only_probed)
        return;
    charge_result(model, account, LEVEL_L1, result, true);
    ask_l2(model, slice, tag, false, account);
    if (result.written_back)
        ask_l2(model, slice, result.written_back, true, account);
}

void model_access(struct model *model, uint64_t address, uint64_t size, enum access_kind kind,
                  struct account *account)
{
    uint64_t end = address + size, line = address / LINE_BYTES, step = 1;
    if (model->scope == SCOPE_SLICE) {
        line += (SAMPLED_SLICE - line) % SLICE_COUNT;
        step = SLICE_COUNT;
    }
    for (; size > 0 && line <= (end - 1) / LINE_BYTES; line += step) {
        uint64_t start = line * LINE_BYTES;
        uint64_t first = start > address ? start : address;
        uint64_t bytes = end - start < LINE_BYTES ? end - first : start + LINE_BYTES - first;
        touch_line(model, line, bytes, kind, account);
    }
}

/* Batches */

void model_probe_soon(struct model *model)
{
    if (model->scope == SCOPE_SLICE)
        set_scope(model, SCOPE_PROBE, PROBE_BATCHES);
}

void model_end_batch(struct model *model, size_t accesses)
{
    serve_requests(model);
    model->accesses += accesses;
    if (model->accesses < (model->scope == SCOPE_ALL ? ALL_ACCESSES : MIN_ACCESSES))
        return;
    model->batches_left--;
    /* The sampled slice alone has far more misses than all of them can. */
    bool is_overcounted =
        model->l1_misses[SAMPLED_SLICE] >= MIN_MISSES &&
        (size_t)model->l1_misses[SAMPLED_SLICE] * SLICE_COUNT > 8 * model->accesses;
    if (model->scope == SCOPE_SLICE && (model->batches_left == 0 || is_overcounted))
        model_probe_soon(model);
    else if (model->batches_left == 0 && sees_aliasing(model))
        set_scope(model, SCOPE_ALL, 1);
    else if (model->batches_left == 0)
        set_scope(model, SCOPE_SLICE, SLICE_BATCHES);
    model->accesses = model->misses = 0;
    memset(model->l1_misses, 0, sizeof model->l1_misses);
}
