/*
 * Accelerators that only some processes of a node may open, as under `srun --gpus-per-task`.
 *
 * The monitor keeps a table in shared memory, with a slot for each accelerator. Another process
 * takes the slots of those that it is the first to see, and keeps their readings up to date there.
 */
#ifndef PMMPI_SHARED_ACCELERATORS_H
#define PMMPI_SHARED_ACCELERATORS_H

#include "clock.h"
#include "node_meter.h"

#define ACCELERATOR_PUBLISH_NS (50 * NS_PER_MS)

struct accelerator_table;

/* The monitor's side. It starts as {0}, which has no accelerators. */
struct shared_accelerators {
    struct accelerator_table *table;
    /* What other processes need to find the table. */
    int id;
    /* The monitor's own accelerators have the slots before `first`. */
    int first;
    int count;
    unsigned gaps_seen;
};

/* `meter` has a partial source. */
bool shared_accelerators_create(struct shared_accelerators *shared, const struct node_meter *meter,
                                struct reason *why_not);

/* Takes in those that others have added, up to `room` in all. Returns how many there are. */
int shared_accelerators_update(struct shared_accelerators *shared, int room);

enum read_status shared_accelerators_read(struct shared_accelerators *shared,
                                          struct accelerator_reading out[],
                                          struct reason *why_failed);

int shared_accelerators_refresh_ms(const struct shared_accelerators *shared);

void shared_accelerators_close(struct shared_accelerators *shared);

/* Another process's side. */
struct accelerator_publisher {
    struct accelerator_table *table;
    struct node_meter meter;
    /* For each accelerator of the meter: its slot, or -1 if it is another process's to read. */
    int slots[MAX_ACCELERATORS];
};

/* False if this process sees none that the table lacks. There is then nothing to close. */
bool accelerator_publisher_open(struct accelerator_publisher *publisher, int table_id,
                                const struct settings *settings);
void accelerator_publisher_update(struct accelerator_publisher *publisher);
void accelerator_publisher_close(struct accelerator_publisher *publisher);

#endif
