#include "ticker.h"

#include "clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIOD_NS NS_PER_MS

/* Its address marks our timers' signals. */
static char timer_mark;

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool start_perf(struct ticker *ticker, pid_t thread)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = PERIOD_NS,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    ticker->perf_page = MAP_FAILED;
    /* The mapping keeps the event alive, whatever the program does with its descriptors. */
    if (fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
        fcntl(fd, F_SETSIG, TICK_SIGNAL) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0)
        ticker->perf_page = mmap(NULL, page_size(), PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    return ticker->perf_page != MAP_FAILED;
}

static bool start_timer(struct ticker *ticker, pid_t thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TICK_SIGNAL,
                             .sigev_value.sival_ptr = &timer_mark};
    /* glibc has no public name for this member before 2.41. */
    event._sigev_un._tid = thread;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &ticker->timer) != 0)
        return false;
    struct timespec period = {.tv_nsec = PERIOD_NS};
    timer_settime(ticker->timer, 0, &(struct itimerspec){period, period}, NULL);
    return true;
}

void ticker_start(struct ticker *ticker, enum tick_source best)
{
    pid_t thread = (pid_t)syscall(SYS_gettid);
    if (best == TICKS_PERF && start_perf(ticker, thread))
        ticker->source = TICKS_PERF;
    else if (best != TICKS_NONE && start_timer(ticker, thread))
        ticker->source = TICKS_TIMER;
}

void ticker_stop(struct ticker *ticker)
{
    if (ticker->source == TICKS_PERF)
        munmap(ticker->perf_page, page_size());
    if (ticker->source == TICKS_TIMER)
        timer_delete(ticker->timer);
    ticker->source = TICKS_NONE;
}

bool ticker_sent(const siginfo_t *signal)
{
    /* A socket's urgent data comes with SI_KERNEL. */
    return signal->si_code == POLL_IN ||
           (signal->si_code == SI_TIMER && signal->si_value.sival_ptr == &timer_mark);
}

uint64_t tick_period_ns(enum tick_source source)
{
    /* The kernel looks at a CPU timer once in each of its own ticks. */
    struct timespec kernel_tick;
    if (source == TICKS_TIMER && clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick) == 0)
        return (uint64_t)kernel_tick.tv_nsec;
    return PERIOD_NS;
}
