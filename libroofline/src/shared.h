/* Regions that every thread of an OpenMP team starts and stops. */
#ifndef ROOFLINE_SHARED_H
#define ROOFLINE_SHARED_H

#include "thread.h"

/* For the thread's innermost region. Holds a barrier. */
void shared_start(struct region *region, const struct thread *thread);

/*
 * True if the caller's team may be closing a region. The caller must then call shared_stop(), with
 * or without a region of its own, or the others would wait for ever.
 */
bool shared_stop_is_expected(void);

/* Rows are written only if every thread brings a region. Holds a barrier. */
void shared_stop(struct region *region, struct thread *thread, const char *info);

#endif
