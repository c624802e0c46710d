/*
 * A ring buffer in shared memory, in which one process leaves its changes of phase for the monitor.
 * A message would wake the monitor, and that costs the sender a hundred times as much.
 */
#ifndef PMMPI_PHASE_QUEUE_H
#define PMMPI_PHASE_QUEUE_H

#include "protocol.h"

enum { PHASE_QUEUE_SIZE = 512 };

struct phase_queue {
    /* Tells it from other memory with the same id. */
    uint64_t token;
    /* How many changes have been put in, and how many taken out. */
    _Atomic uint64_t put;
    _Atomic uint64_t taken;
    /* A change from this time on is worth a reading of the counters. */
    _Atomic uint64_t reading_due_ns;
    /* The monitor takes no more. */
    _Atomic bool is_closed;
    struct phase_change {
        uint64_t time_ns;
        char name[PHASE_NAME_SIZE];
    } changes[PHASE_QUEUE_SIZE];
};

/* What the monitor sends to a process whose phases count. */
struct phase_queue_offer {
    int64_t id;
    uint64_t token;
};

/* Both give NULL on failure. */
struct phase_queue *phase_queue_create(struct phase_queue_offer *offer);
struct phase_queue *phase_queue_attach(const struct phase_queue_offer *offer);

enum queue_result { QUEUED, QUEUED_AND_DUE, QUEUE_IS_FULL, QUEUE_IS_CLOSED };

/* After QUEUED_AND_DUE, wake the monitor. After QUEUE_IS_CLOSED, it may have missed this change. */
enum queue_result phase_queue_put(struct phase_queue *queue, const struct message *change);

/* Sets the time and the name of `change`. False if there is none up to `until_ns`. */
bool phase_queue_take(struct phase_queue *queue, uint64_t until_ns, struct message *change);

#endif
