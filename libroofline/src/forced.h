/* Regions that sequential code starts and stops on behalf of the OpenMP team. */
#ifndef ROOFLINE_FORCED_H
#define ROOFLINE_FORCED_H

#include "thread.h"

/* False if no team can be had, which leaves the region as it was. */
bool forced_start(struct region *region, const struct thread *thread);
void forced_stop(struct region *region, const struct thread *thread, const char *info);

#endif
