/* Regions that every thread of an OpenMP team starts and stops. */
#ifndef ROOFLINE_TEAM_REGION_H
#define ROOFLINE_TEAM_REGION_H

#include "thread.h"

/* Makes the thread's innermost region a team region. Holds a barrier. */
void team_region_start(struct region *region, const struct thread *thread);

/*
 * True if the caller's team may be closing a region. The caller must then call team_region_stop(),
 * with or without a region of its own, or the others would wait for ever.
 */
bool team_region_stop_is_expected(void);

/* Rows are written only if every thread brings a region. Holds a barrier. */
void team_region_stop(struct region *region, struct thread *thread, const char *info);

#endif
