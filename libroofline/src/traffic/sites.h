/*
 * The process's tables of sites and of recorded operands, and the scaling of a site's traffic.
 *
 * A site is code whose accesses the translator counts together: a trace, or one instruction with a
 * varying number of elements. Both tables are numbered from 1, and 0 stands for none.
 */
#ifndef ROOFLINE_TRAFFIC_SITES_H
#define ROOFLINE_TRAFFIC_SITES_H

#include "columns.h"
#include "translator/address_trace.h"

/* Adds the site if it is new. Any thread may call it. */
uint32_t site_number(uintptr_t address, bool has_elements);
uintptr_t site_address(uint32_t site);
uint32_t last_site(void);

struct operand_entry {
    struct traced_operand traced;
    uint32_t site;
};

/* With the code cache locked. */
uint32_t operand_add(const struct traced_operand *operand);
const struct operand_entry *operand_entry(uint32_t operand);
uint32_t last_operand(void);

void traffic_add(struct traffic *sum, const struct traffic *more);

/* Enough of its accesses were measured in warm caches to stand for the rest. */
bool site_is_simulated(const struct traffic *site);

/* The bytes of `part`, which is some of the site's, scaled to all of the site's accesses. */
struct traffic scaled_to_site(const struct traffic *part, const struct traffic *site);

/* Hardly recorded sites are taken to miss as often as all such do together. It starts zeroed. */
struct pool {
    struct traffic rare, all;
};
void pool_add(struct pool *pool, const struct traffic *site);

/* All of the site's columns, scaled. Its accesses count as sampled if it is simulated. */
struct traffic site_estimate(const struct traffic *site, const struct pool *pool);

#endif
