#include "ticker.h"

#include "clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* False if the ticker was stopped first. */
static bool wait_until(struct ticker *ticker, uint64_t due_ns)
{
    struct timespec due = {(time_t)(due_ns / NS_PER_SECOND), (long)(due_ns % NS_PER_SECOND)};
    pthread_mutex_lock(&ticker->lock);
    int result = 0;
    while (ticker->is_running && result != ETIMEDOUT)
        result = pthread_cond_timedwait(&ticker->stopped, &ticker->lock, &due);
    bool is_running = ticker->is_running;
    pthread_mutex_unlock(&ticker->lock);
    return is_running;
}

static void *run(void *argument)
{
    struct ticker *ticker = argument;
    uint64_t period_ns = ticker->period_ns, due_ns = monotonic_ns() + period_ns;
    pthread_setname_np(pthread_self(), "pmmpi");
    while (wait_until(ticker, due_ns)) {
        ticker->tick(ticker->context);
        due_ns += ((monotonic_ns() - due_ns) / period_ns + 1) * period_ns;
    }
    return NULL;
}

static void destroy(struct ticker *ticker)
{
    pthread_cond_destroy(&ticker->stopped);
    pthread_mutex_destroy(&ticker->lock);
    ticker->is_running = false;
}

bool ticker_start(struct ticker *ticker, uint64_t period_ns, void (*tick)(void *context),
                  void *context, struct reason *why_not)
{
    *ticker = (struct ticker){
        .tick = tick, .context = context, .period_ns = period_ns, .is_running = true};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&ticker->stopped, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&ticker->lock, NULL);

    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int error = pthread_create(&ticker->thread, NULL, run, ticker);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (error)
        destroy(ticker);
    return !error || FAIL(why_not, "can't start a thread: %s", strerror(error));
}

void ticker_stop(struct ticker *ticker)
{
    if (!ticker->is_running)
        return;
    pthread_mutex_lock(&ticker->lock);
    ticker->is_running = false;
    pthread_cond_signal(&ticker->stopped);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    destroy(ticker);
}
