#include "phase_queue.h"

#include "clock.h"
#include "shared_memory.h"

#include <stdatomic.h>

struct phase_queue *phase_queue_create(struct phase_queue_offer *offer)
{
    int id;
    struct phase_queue *queue = shared_memory_create(sizeof *queue, &id);
    *offer = (struct phase_queue_offer){id, monotonic_ns()};
    if (queue)
        queue->token = offer->token;
    return queue;
}

struct phase_queue *phase_queue_attach(const struct phase_queue_offer *offer)
{
    struct phase_queue *queue = shared_memory_attach((int)offer->id, sizeof *queue);
    if (!queue || queue->token == offer->token)
        return queue;
    shmdt(queue);
    return NULL;
}

enum queue_result phase_queue_put(struct phase_queue *queue, const struct message *change)
{
    uint64_t put = queue->put, waiting = put - queue->taken;
    if (waiting >= PHASE_QUEUE_SIZE)
        return queue->is_closed ? QUEUE_IS_CLOSED : QUEUE_IS_FULL;
    struct phase_change *slot = &queue->changes[put % PHASE_QUEUE_SIZE];
    slot->time_ns = change->time_ns;
    phase_name_copy(slot->name, change->name);
    queue->put = put + 1;
    /* The monitor closes the queue and then empties it, so this must be tested last. */
    if (queue->is_closed)
        return QUEUE_IS_CLOSED;
    if (change->time_ns < queue->reading_due_ns && waiting != PHASE_QUEUE_SIZE / 2)
        return QUEUED;
    queue->reading_due_ns = UINT64_MAX;
    return QUEUED_AND_DUE;
}

bool phase_queue_take(struct phase_queue *queue, uint64_t until_ns, struct message *change)
{
    uint64_t taken = queue->taken;
    const struct phase_change *slot = &queue->changes[taken % PHASE_QUEUE_SIZE];
    if (taken == queue->put || slot->time_ns > until_ns)
        return false;
    change->time_ns = slot->time_ns;
    phase_name_copy(change->name, slot->name);
    queue->taken = taken + 1;
    return true;
}
