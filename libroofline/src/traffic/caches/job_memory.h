/* Memory that the ranks of one job share on a node. They need not talk to each other to find it. */
#ifndef ROOFLINE_TRAFFIC_JOB_MEMORY_H
#define ROOFLINE_TRAFFIC_JOB_MEMORY_H

#include "diagnostic.h"

#include <stddef.h>

bool job_has_other_ranks(void);

/* Zeroed at first, aligned to a line, and never unmapped. Ranks that ask for one size share it. */
void *job_memory_open(size_t size, struct reason *why_not);

#endif
