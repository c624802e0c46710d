/*
 * Chooses whose steps, or whose phases, are the node's: those of the lowest rank that gives any.
 * A higher rank's are held back for a moment at first, since the lowest is usually just behind.
 */
#ifndef PMMPI_MARKS_H
#define PMMPI_MARKS_H

#include "run/protocol.h"

/* Starts as {0}. */
struct marks {
    bool has_rank;
    int rank;
    uint64_t due_ns;
    bool has_next;
    struct message next;
};

/* `lowest` is the node's lowest rank. False if that sender's marks will never count. */
bool marks_offer(struct marks *marks, const struct message *message, int lowest, uint64_t now_ns);

/* The mark that is to be applied by `now_ns`, or NULL. */
const struct message *marks_take(struct marks *marks, uint64_t now_ns);

/* When marks_take will give one, or UINT64_MAX. */
uint64_t marks_due_ns(const struct marks *marks);

#endif
