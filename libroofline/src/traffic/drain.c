#include "drain.h"

/* Where an operand's accesses go. */
struct target {
    struct model *model;
    const struct traced_operand *operand;
    enum access_kind kind;
    struct account *account;
};

static uint64_t active_lanes(const struct traced_operand *operand, uint64_t mask)
{
    return operand->lanes < 64 ? mask & ((UINT64_C(1) << operand->lanes) - 1) : mask;
}

/* An operand spans two lines at most, so its first and last active lanes tell which it touches. */
static void access_masked(const struct target *target, uint64_t address, uint64_t mask)
{
    const struct traced_operand *operand = target->operand;
    mask = active_lanes(operand, mask);
    if (mask == 0)
        return;
    bool is_packed = operand->shape == SHAPE_PACKED;
    uint64_t first = is_packed ? 0 : (uint64_t)__builtin_ctzll(mask);
    uint64_t end = (uint64_t)(is_packed ? __builtin_popcountll(mask) : 64 - __builtin_clzll(mask));
    model_access(target->model, address + first * operand->bytes, (end - first) * operand->bytes,
                 target->kind, target->account);
}

static int64_t index_of_lane(const struct traced_operand *operand,
                             const struct lane_details *details, int lane)
{
    return operand->index_bytes == sizeof(int64_t) ? details->indexes.wide[lane]
                                                   : details->indexes.narrow[lane];
}

static uint64_t access_lanes(const struct target *target, uint64_t base,
                             const struct lane_details *details)
{
    const struct traced_operand *operand = target->operand;
    bool is_filtered = target->model->scope == SCOPE_SLICE;
    for (uint64_t mask = active_lanes(operand, details->mask); mask; mask &= mask - 1) {
        int64_t index = index_of_lane(operand, details, __builtin_ctzll(mask));
        uint64_t address = base + (uint64_t)index * operand->scale;
        if (!is_filtered || is_near_sampled_slice(address))
            model_access(target->model, address, operand->bytes, target->kind, target->account);
    }
    return operand->lanes;
}

/* The lowest address that a cursor passed, whichever way it went. */
static uint64_t string_start(uint64_t before, uint64_t after, uint64_t element_bytes)
{
    return before <= after ? before : after + element_bytes;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a < b ? b - a : a - b;
}

/* Source and destination take turns, as they do in the caches. */
static uint64_t access_string(const struct target *target, const struct string_details *details)
{
    enum { PIECE_BYTES = SLICE_COUNT * LINE_BYTES };
    uint64_t starts[2], lengths[2];
    for (int i = 0; i < 2; i++) {
        starts[i] = string_start(details->before[i], details->after[i], target->operand->bytes);
        lengths[i] = distance(details->before[i], details->after[i]);
    }
    for (uint64_t done = 0; done < lengths[0] || done < lengths[1]; done += PIECE_BYTES) {
        for (int i = 0; i < 2; i++) {
            uint64_t left = lengths[i] > done ? lengths[i] - done : 0;
            model_access(target->model, starts[i] + done, left < PIECE_BYTES ? left : PIECE_BYTES,
                         i == STRING_SOURCE ? ACCESS_READ : target->kind, target->account);
        }
    }
    return 1 + (lengths[0] + lengths[1]) / LINE_BYTES;
}

/* Returns the number of accesses. */
static uint64_t simulate(struct recorder *recorder, const struct access_record *record)
{
    const struct operand_entry *entry = operand_entry(record->operand);
    if (!entry)
        return 0;
    const struct traced_operand *operand = &entry->traced;
    struct target target = {recorder->model, operand,
                            operand->is_non_temporal ? ACCESS_NON_TEMPORAL
                            : operand->is_written    ? ACCESS_WRITE
                                                     : ACCESS_READ,
                            recorder_account(recorder, record->operand, entry->site)};
    const void *details = record + 1;
    switch (operand->shape) {
    case SHAPE_MASKED:
    case SHAPE_PACKED:
        access_masked(&target, record->address, ((const struct lane_details *)details)->mask);
        return 1;
    case SHAPE_INDEXED:
        return access_lanes(&target, record->address, details);
    case SHAPE_STRING:
        return access_string(&target, details);
    default:
        model_access(target.model, record->address, operand->bytes, target.kind, target.account);
        return 1;
    }
}

/* Nearly all of a drain's records get no further than this. */
static const struct access_record *next_of_interest(const struct access_record *record,
                                                    const struct access_record *end)
{
    while (record < end && !(is_near_sampled_slice(record->address) | (record->detail_count != 0)))
        record++;
    return record;
}

uint64_t drain(struct recorder *recorder, const struct access_record *records, size_t count)
{
    const struct access_record *end = records + count;
    bool is_filtered = recorder->model->scope == SCOPE_SLICE;
    uint64_t accesses = count;
    for (const struct access_record *record = records; record < end;) {
        record = is_filtered ? next_of_interest(record, end) : record;
        if (record == end)
            break;
        size_t length = 1 + record->detail_count;
        accesses += simulate(recorder, record) - length;
        record += length;
    }
    model_end_batch(recorder->model, accesses);
    return accesses;
}
