#include "phases.h"

#include "clock.h"
#include "shared_memory.h"

#include <sys/socket.h>

/*
 * A change gets a reading of its own only if the last one is this old, which it never is at the
 * default interval. Waking the monitor for it costs the program tens of microseconds.
 */
#define PHASE_READING_NS (100 * NS_PER_MS)

/* The latest phase that some process of that rank has yet to end, or "". */
static const char *open_phase(const struct phases *phases, int rank)
{
    const struct message *latest = NULL;
    for (const struct connection *each = *phases->connections; each; each = each->next)
        if (each->phase.name[0] && each->phase.rank == rank &&
            (!latest || each->phase.time_ns > latest->time_ns))
            latest = &each->phase;
    return latest ? latest->name : "";
}

static bool take(struct phases *phases, struct node_run *run, struct connection *from,
                 struct message change)
{
    uint64_t now_ns = monotonic_ns();
    from->phase = change;
    if (!change.name[0])
        phase_name_copy(change.name, open_phase(phases, change.rank));
    if (!marks_offer(&phases->marks, &change, run->ranks->lowest, now_ns))
        return false;
    if (marks_take(&phases->marks, now_ns))
        node_run_mark(run, &change);
    return true;
}

/* One queue's worth at most, since the sender may never stop. */
static void take_queued(struct phases *phases, struct node_run *run, uint64_t until_ns)
{
    struct message change = {.kind = MESSAGE_PHASE, .rank = phases->rank};
    for (int i = 0; i < PHASE_QUEUE_SIZE && phases->is_queue_in_use &&
                    phase_queue_take(phases->queue, until_ns, &change);
         i++)
        take(phases, run, phases->sender, change);
}

static void close_queue(struct phases *phases, struct node_run *run)
{
    phases->queue->is_closed = true;
    phases->is_queue_in_use = true;
    phases_take_queued(phases, run);
    shmdt(phases->queue);
    *phases = (struct phases){.connections = phases->connections, .marks = phases->marks};
}

bool phases_take_message(struct phases *phases, struct node_run *run, struct connection *from,
                         const struct message *message)
{
    take_queued(phases, run, message->time_ns);
    if (!take(phases, run, from, *message))
        return false;
    node_run_read_for_phase(run);
    if (phases->queue && phases->rank != message->rank)
        close_queue(phases, run);
    struct phase_queue_offer offer;
    if (!phases->queue && (phases->queue = phase_queue_create(&offer))) {
        phases->sender = from;
        phases->rank = message->rank;
        send(from->fd, &offer, sizeof offer, MSG_NOSIGNAL);
    }
    return true;
}

void phases_wake(struct phases *phases, struct node_run *run, const struct connection *from)
{
    phases->is_queue_in_use |= from == phases->sender;
    phases_take_queued(phases, run);
    node_run_read_for_phase(run);
}

void phases_take_queued(struct phases *phases, struct node_run *run)
{
    take_queued(phases, run, UINT64_MAX);
}

/* A reading is worth taking once some counter has refreshed, unless the samples come as often. */
void phases_set_due(struct phases *phases, const struct node_run *run)
{
    if (!phases->is_queue_in_use)
        return;
    uint64_t refresh_ns = (uint64_t)run->monitor.meter.shortest_refresh_ms * NS_PER_MS;
    uint64_t wait_ns = refresh_ns > PHASE_READING_NS ? refresh_ns : PHASE_READING_NS;
    bool samples_will_do = wait_ns >= run->monitor.node.sample_ns || run->stage != LOGGING;
    phases->queue->reading_due_ns =
        samples_will_do ? UINT64_MAX : (uint64_t)(run->monitor.time * NS_PER_SECOND) + wait_ns;
}

void phases_hang_up(struct phases *phases, struct node_run *run, struct connection *from)
{
    if (from == phases->sender)
        close_queue(phases, run);
    if (!from->phase.name[0] || !process_is_ending(from->peer))
        return;
    phases_take_queued(phases, run);
    struct message end = {
        .kind = MESSAGE_PHASE, .rank = from->phase.rank, .time_ns = monotonic_ns()};
    if (take(phases, run, from, end))
        node_run_read_for_phase(run);
}
