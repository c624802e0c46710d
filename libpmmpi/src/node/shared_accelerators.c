#include "shared_accelerators.h"

#include "message.h"
#include "shared_memory.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#define MAGIC UINT64_C(0x706d6d7069677075)
/* A reading of this age comes from a process that has ended or is stopped. */
#define STALE_NS (5 * NS_PER_SECOND)

struct slot {
    /* 0 while the slot is free. */
    _Atomic uint64_t id;
    _Atomic double watts;
    _Atomic double joules;
    /* 0 before the first reading. */
    _Atomic uint64_t read_ns;
};

struct accelerator_table {
    uint64_t magic;
    /* The index in energy_sources of the source that has them. */
    unsigned source;
    _Atomic int refresh_ms;
    _Atomic unsigned gaps;
    struct slot slots[MAX_ACCELERATORS];
};

/* The slot that this process has now taken for `id`, or -1 if there is one already. */
static int take_slot(struct accelerator_table *table, uint64_t id)
{
    for (int i = 0; id && i < MAX_ACCELERATORS; i++) {
        uint64_t present = 0;
        if (atomic_compare_exchange_strong(&table->slots[i].id, &present, id))
            return i;
        if (present == id)
            break;
    }
    return -1;
}

bool shared_accelerators_create(struct shared_accelerators *shared, const struct node_meter *meter,
                                struct reason *why_not)
{
    shared->table = shared_memory_create(sizeof *shared->table, &shared->id);
    reason_set(why_not, "can't make shared memory: %s", strerror(errno));
    if (!shared->table)
        return false;
    shared->table->magic = MAGIC;
    while (energy_sources[shared->table->source] != meter->partial_source)
        shared->table->source++;
    for (int i = 0; i < meter->accelerator_count; i++)
        shared->first += take_slot(shared->table, meter->accelerator_ids[i]) >= 0;
    return true;
}

int shared_accelerators_update(struct shared_accelerators *shared, int room)
{
    while (shared->table && shared->count < room &&
           shared->table->slots[shared->first + shared->count].read_ns)
        shared->count++;
    return shared->count;
}

static bool read_slot(const struct shared_accelerators *shared, int i,
                      struct accelerator_reading *out)
{
    const struct slot *slot = &shared->table->slots[shared->first + i];
    bool is_fresh = slot->read_ns + STALE_NS > monotonic_ns();
    *out =
        (struct accelerator_reading){is_fresh ? slot->watts : NAN, is_fresh ? slot->joules : NAN};
    return !isnan(out->joules);
}

enum read_status shared_accelerators_read(struct shared_accelerators *shared,
                                          struct accelerator_reading out[],
                                          struct reason *why_failed)
{
    enum read_status status = READ_OK;
    for (int i = 0; i < shared->count; i++)
        if (!read_slot(shared, i, &out[i]))
            status = READ_FAILED;
    unsigned gaps = shared->count > 0 ? shared->table->gaps : 0;
    if (gaps != shared->gaps_seen)
        status = READ_GAP;
    shared->gaps_seen = gaps;
    if (status != READ_OK)
        reason_set(why_failed, "an accelerator that another rank reads %s",
                   status == READ_GAP ? "lost some energy" : "gives no reading");
    return status;
}

int shared_accelerators_refresh_ms(const struct shared_accelerators *shared)
{
    return shared->table->refresh_ms;
}

void shared_accelerators_close(struct shared_accelerators *shared)
{
    if (shared->table)
        shmdt(shared->table);
    *shared = (struct shared_accelerators){0};
}

/* In a container of its own, a process may find nothing under that id, or something else. */
static struct accelerator_table *find_table(int id)
{
    struct accelerator_table *table = shared_memory_attach(id, sizeof *table);
    if (!table || (table->magic == MAGIC && table->source < SOURCE_COUNT))
        return table;
    shmdt(table);
    return NULL;
}

bool accelerator_publisher_open(struct accelerator_publisher *publisher, int table_id,
                                const struct settings *settings)
{
    struct reason unused;
    *publisher = (struct accelerator_publisher){.table = find_table(table_id)};
    if (!publisher->table) {
        SAY("a rank on node %s shares no memory with the node's monitor, so accelerators that only "
            "it sees are left out.",
            settings->node_name);
        return false;
    }
    struct settings one_source = *settings;
    one_source.source = energy_sources[publisher->table->source];
    bool has_any = false;
    if (node_meter_open(&publisher->meter, &one_source, monotonic_ns(), &unused)) {
        for (int i = 0; i < publisher->meter.accelerator_count; i++) {
            publisher->slots[i] = take_slot(publisher->table, publisher->meter.accelerator_ids[i]);
            has_any |= publisher->slots[i] >= 0;
        }
    }
    if (!has_any) {
        accelerator_publisher_close(publisher);
        return false;
    }
    publisher->table->refresh_ms = publisher->meter.refresh_ms;
    accelerator_publisher_update(publisher);
    return true;
}

void accelerator_publisher_update(struct accelerator_publisher *publisher)
{
    struct measurement measurement;
    struct reason unused;
    uint64_t now_ns = monotonic_ns();
    enum read_status status = node_meter_read(&publisher->meter, now_ns, &measurement, &unused);
    for (int i = 0; i < publisher->meter.accelerator_count; i++) {
        if (publisher->slots[i] < 0)
            continue;
        struct slot *slot = &publisher->table->slots[publisher->slots[i]];
        slot->watts = measurement.accelerators[i].watts;
        slot->joules = measurement.accelerators[i].joules;
        slot->read_ns = now_ns;
    }
    if (status > READ_FAILED || measurement.follows_gap)
        publisher->table->gaps++;
}

void accelerator_publisher_close(struct accelerator_publisher *publisher)
{
    node_meter_close(&publisher->meter);
    shmdt(publisher->table);
    publisher->table = NULL;
}
