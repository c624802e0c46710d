/*
 * A forced region: what a thread, its OpenMP team and the threads that they start do in a span of
 * time, read from their contexts. Another thread's own regions are no part of it.
 */
#ifndef ROOFLINE_EXACT_ALL_THREADS_H
#define ROOFLINE_EXACT_ALL_THREADS_H

#include "snapshot.h"

/* NULL without memory. Threads that are born from now on are counted, as are those that join. */
struct all_threads *all_threads_open(struct context *leader);

/* The calling thread has a row even if it does nothing. */
void all_threads_join(struct context *context, struct context *leader);

/* All have joined that will. An uncounted thread that runs from now on makes the region partial. */
void all_threads_start(struct all_threads *region);

/* As the back end's end_all_threads in counters.h. */
size_t all_threads_read(const struct all_threads *region, struct thread_work **threads);

/* Threads leave the cache by themselves, before they next run any of the program's code. */
void all_threads_close(struct all_threads *region);

#endif
