/* A hash table can't grow under handlers that use it, so a full one is followed by a larger one. */
#include "samples.h"

#include "pages.h"

enum {
    FIRST_TABLE_BITS = 10,
    MAX_TABLES = 8,
    MAX_PROBES = 8,
    /* A key holds the module, then the activity, then the offset. */
    OFFSET_BITS = 48,
    ACTIVITY_BITS = 2,
};

struct slot {
    /* The thread's number plus 1, or 0 while the slot is free. Only that thread changes the rest.
     */
    _Atomic uint64_t owner;
    volatile uint64_t key, samples, user_ns, kernel_ns, recording_ns;
};

static struct slot *_Atomic tables[MAX_TABLES];

static size_t slot_count(int table)
{
    return (size_t)1 << (FIRST_TABLE_BITS + 2 * table);
}

static struct slot *get_table(int table)
{
    struct slot *slots = tables[table];
    if (slots)
        return slots;
    size_t size = slot_count(table) * sizeof *slots;
    struct slot *mapped = pages_allocate(size);
    if (!mapped)
        return NULL;
    if (!atomic_compare_exchange_strong(&tables[table], &slots, mapped))
        munmap(mapped, size);
    return tables[table];
}

static struct slot *find_slot(uint64_t owner, uint64_t key)
{
    uint64_t hash = (key + (owner << 24)) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (int table = 0; table < MAX_TABLES; table++) {
        struct slot *slots = get_table(table);
        for (size_t probe = 0; slots && probe < MAX_PROBES; probe++) {
            struct slot *slot = &slots[(hash + probe) % slot_count(table)];
            uint64_t holder = 0;
            if (slot->owner == 0 && atomic_compare_exchange_strong(&slot->owner, &holder, owner))
                slot->key = key;
            if (slot->owner == owner && slot->key == key)
                return slot;
        }
    }
    return NULL;
}

static uint64_t module_tag(const struct loaded_module *module)
{
    return module->index + 1;
}

void samples_add(const struct time_sample *sample)
{
    if (sample->activity == ACTIVITY_OVERHEAD)
        return;
    uint64_t within = sample->activity == ACTIVITY_UNCOUNTED ? ACTIVITY_COMPUTE : sample->activity;
    uint64_t offset = (sample->pc - sample->module->bias) % (UINT64_C(1) << OFFSET_BITS);
    struct slot *slot =
        find_slot(sample->thread + 1,
                  (module_tag(sample->module) << ACTIVITY_BITS | within) << OFFSET_BITS | offset);
    if (!slot)
        return;
    slot->samples++;
    slot->user_ns += sample->user_ns;
    slot->kernel_ns += sample->kernel_ns;
    slot->recording_ns += sample->is_recording ? sample->user_ns : 0;
}

void samples_write(struct json_stream *out, const struct loaded_module *module)
{
    for (int table = 0; table < MAX_TABLES && tables[table]; table++) {
        for (struct slot *slot = tables[table]; slot < tables[table] + slot_count(table); slot++) {
            uint64_t key = slot->key, above_offset = key >> OFFSET_BITS;
            if (above_offset >> ACTIVITY_BITS != module_tag(module))
                continue;
            uint64_t row[] = {key % (UINT64_C(1) << OFFSET_BITS),
                              above_offset % (1 << ACTIVITY_BITS),
                              slot->owner - 1,
                              slot->samples,
                              slot->user_ns,
                              slot->kernel_ns,
                              slot->recording_ns};
            json_stream_add_row(out, row, sizeof row / sizeof *row);
        }
    }
}

void samples_forget(void)
{
    for (int table = 0; table < MAX_TABLES; table++) {
        struct slot *slots = atomic_exchange(&tables[table], NULL);
        if (slots)
            munmap(slots, slot_count(table) * sizeof *slots);
    }
}
