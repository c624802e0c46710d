/*
 * Sends a thread a signal at every period of the processor time that it uses.
 *
 * Both sources raise the signal on the thread's way back to its own code, so no system call is
 * interrupted, and neither holds a descriptor.
 */
#ifndef ROOFLINE_TICKER_H
#define ROOFLINE_TICKER_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Few programs use it, and it is ignored by default, so one that outlives our handler is harmless.
 */
#define TICK_SIGNAL SIGURG

enum tick_source { TICKS_NONE, TICKS_PERF, TICKS_TIMER };

struct ticker {
    /* The one that it started with. */
    enum tick_source source;
    void *_Atomic perf_page;
    bool has_timer;
    timer_t timer;
    /* How many more ticks perf is to send before the timer takes over, or 0 if it never does. */
    unsigned fine_ticks;
};

/* Starts ticks for the calling thread, from `best` or else from the timer. */
void ticker_start(struct ticker *ticker, enum tick_source best);

/* To be called in the handler, at each tick. */
void ticker_count_tick(struct ticker *ticker);

/* Any thread may stop a ticker. A forked child has none of its parent's, and must not. */
void ticker_stop(struct ticker *ticker);

/* Raises no more ticks, and takes back one that is pending. Safe in the handler. */
void ticker_silence(struct ticker *ticker);

/* TICKS_NONE for a signal that was meant for the program. */
enum tick_source ticker_source_of(const siginfo_t *signal);

uint64_t tick_period_ns(enum tick_source source);

#endif
