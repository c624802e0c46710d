#include "ticker.h"

#include "clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define TIMER_PERIOD_NS NS_PER_MS
/*
 * It must not divide the kernel's tick. That tick could then keep finding the thread in the
 * delivery of our signal, and the kernel would count the whole of its time as system time.
 */
#define PERF_PERIOD_NS (NS_PER_MS * 103 / 100)

/*
 * A short run needs perf's rate. But in a virtual machine each of its interrupts may cost 45
 * microseconds, and the timer, which rides on the kernel's own tick, costs almost nothing.
 */
enum { FINE_TICKS = 500 };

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
                                    .sample_period = PERF_PERIOD_NS,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    void *page = MAP_FAILED;
    /* The mapping keeps the event alive, whatever the program does with its descriptors. */
    if (fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
        fcntl(fd, F_SETSIG, TICK_SIGNAL) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0)
        page = mmap(NULL, page_size(), PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    ticker->perf_page = page == MAP_FAILED ? NULL : page;
    return ticker->perf_page;
}

static bool create_timer(struct ticker *ticker, pid_t thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TICK_SIGNAL,
                             .sigev_value.sival_ptr = &timer_mark};
    /* glibc has no public name for this member before 2.41. */
    event._sigev_un._tid = thread;
    return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &ticker->timer) == 0;
}

static void start_timer(const struct ticker *ticker)
{
    struct timespec period = {.tv_nsec = TIMER_PERIOD_NS};
    timer_settime(ticker->timer, 0, &(struct itimerspec){period, period}, NULL);
}

/* Older kernels raise a timer's signal from the interrupt, perhaps as a system call begins. */
static bool timer_spares_system_calls(void)
{
    struct utsname system;
    char *rest;
    if (uname(&system) != 0)
        return false;
    long major = strtol(system.release, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
    return major > 5 || (major == 5 && minor >= 16);
}

void ticker_start(struct ticker *ticker, enum tick_source best)
{
    pid_t thread = (pid_t)syscall(SYS_gettid);
    ticker->has_timer = create_timer(ticker, thread);
    ticker->fine_ticks = 0;
    if (best == TICKS_PERF && start_perf(ticker, thread)) {
        ticker->source = TICKS_PERF;
        ticker->fine_ticks = ticker->has_timer && timer_spares_system_calls() ? FINE_TICKS : 0;
    } else if (ticker->has_timer) {
        ticker->source = TICKS_TIMER;
        start_timer(ticker);
    }
}

static void stop_perf(struct ticker *ticker)
{
    void *page = atomic_exchange(&ticker->perf_page, NULL);
    if (page)
        munmap(page, page_size());
}

void ticker_count_tick(struct ticker *ticker)
{
    if (ticker->fine_ticks == 0 || --ticker->fine_ticks > 0)
        return;
    stop_perf(ticker);
    start_timer(ticker);
}

void ticker_silence(struct ticker *ticker)
{
    ticker->fine_ticks = 0;
    stop_perf(ticker);
    if (ticker->has_timer)
        timer_settime(ticker->timer, 0, &(struct itimerspec){0}, NULL);
    sigset_t tick;
    siginfo_t pending;
    sigemptyset(&tick);
    sigaddset(&tick, TICK_SIGNAL);
    bool is_programs = false;
    while (syscall(SYS_rt_sigtimedwait, &tick, &pending, &(struct timespec){0}, NSIG / 8) > 0)
        is_programs |= ticker_source_of(&pending) == TICKS_NONE;
    if (is_programs)
        raise(TICK_SIGNAL);
}

void ticker_stop(struct ticker *ticker)
{
    ticker->fine_ticks = 0;
    stop_perf(ticker);
    if (ticker->has_timer)
        timer_delete(ticker->timer);
    ticker->has_timer = false;
    ticker->source = TICKS_NONE;
}

enum tick_source ticker_source_of(const siginfo_t *signal)
{
    if (signal->si_code == SI_TIMER && signal->si_value.sival_ptr == &timer_mark)
        return TICKS_TIMER;
    /* A socket's urgent data comes with SI_KERNEL. */
    return signal->si_code == POLL_IN ? TICKS_PERF : TICKS_NONE;
}

uint64_t tick_period_ns(enum tick_source source)
{
    /* The kernel looks at a CPU timer once in each of its own ticks. */
    struct timespec kernel_tick;
    if (source == TICKS_TIMER && clock_getres(CLOCK_MONOTONIC_COARSE, &kernel_tick) == 0)
        return (uint64_t)kernel_tick.tv_nsec;
    return PERF_PERIOD_NS;
}
