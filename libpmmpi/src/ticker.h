/* A thread that calls a function at a steady rate. It takes no signals. */
#ifndef PMMPI_TICKER_H
#define PMMPI_TICKER_H

#include "diagnostic.h"

#include <pthread.h>
#include <stdint.h>

/* Starts as {0}. */
struct ticker {
    void (*tick)(void *context);
    void *context;
    uint64_t period_ns;
    bool is_running;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
};

/* The first call comes after one period. Those that the thread was too late for are left out. */
bool ticker_start(struct ticker *ticker, uint64_t period_ns, void (*tick)(void *context),
                  void *context, struct reason *why_not);

/* Waits for a call that is under way. Does nothing if it isn't running. */
void ticker_stop(struct ticker *ticker);

#endif
