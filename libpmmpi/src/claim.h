/*
 * Keeps two jobs from writing one log.
 *
 * A run owns the log by making LOG.d/owner.N, where all lower N belong to runs that are provably
 * dead. Making a file that must not exist is atomic even without locks, which replacing one is not.
 */
#ifndef PMMPI_CLAIM_H
#define PMMPI_CLAIM_H

#include "diagnostic.h"

struct claim {
    int fd;
    int number;
};

enum claim_result { CLAIM_TAKEN, CLAIM_BUSY, CLAIM_FAILED };

/* Makes LOG.d if need be. */
enum claim_result claim_take(struct claim *claim, const char *log, struct reason *why_not);

/* Removes LOG.d if nothing else is left in it. */
void claim_release(struct claim *claim, const char *log);

#endif
