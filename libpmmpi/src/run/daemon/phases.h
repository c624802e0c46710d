/* A monitor's changes of phase, which come as messages or through a queue. */
#ifndef PMMPI_PHASES_H
#define PMMPI_PHASES_H

#include "connections.h"
#include "marks.h"
#include "node_run.h"
#include "run/phase_queue.h"

/* Starts as {0}, but for the monitor's list of connections. */
struct phases {
    struct connection *const *connections;
    struct marks marks;
    /* NULL unless it has been offered to `sender`, which is a connection of `rank`. */
    struct phase_queue *queue;
    struct connection *sender;
    int rank;
    /* The sender has woken the monitor once, so no earlier change is still in its socket. */
    bool is_queue_in_use;
};

/* For MESSAGE_PHASE. False if that sender's phases will never count. */
bool phases_take_message(struct phases *phases, struct node_run *run, struct connection *from,
                         const struct message *message);

/* For MESSAGE_WAKE. */
void phases_wake(struct phases *phases, struct node_run *run, const struct connection *from);

/* Takes what is in the queue, with no reading. Call it before each sample. */
void phases_take_queued(struct phases *phases, struct node_run *run);

/* Tells the sender from when a change is worth a reading. Call it before each wait. */
void phases_set_due(struct phases *phases, const struct node_run *run);

/* For a connection that is about to be closed. A phase ends with its process. */
void phases_hang_up(struct phases *phases, struct node_run *run, struct connection *from);

#endif
