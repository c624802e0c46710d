#include "wakeups.h"

#include "clock.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/prctl.h>

/* Enough to reach the next tick of a kernel with 250 a second, or more. */
#define MOST_SLACK_NS (4 * NS_PER_MS)
#define INTERVAL_PER_SLACK 25

/* epoll_wait counts in milliseconds, which is too coarse for a shorter wait than this. */
#define SHORTEST_COARSE_WAIT_NS (50 * NS_PER_MS)

void wakeups_allow_slack(uint64_t interval_ns)
{
    prctl(PR_SET_TIMERSLACK, (unsigned long)MIN(interval_ns / INTERVAL_PER_SLACK, MOST_SLACK_NS));
}

int wakeups_wait(int epoll_fd, struct epoll_event events[], int most, uint64_t until_ns)
{
    uint64_t now_ns = monotonic_ns(), wait_ns = until_ns > now_ns ? until_ns - now_ns : 0;
    if (wait_ns >= SHORTEST_COARSE_WAIT_NS)
        return epoll_wait(epoll_fd, events, most, (int)howmany(wait_ns, NS_PER_MS));
    struct timespec wait = {.tv_nsec = (long)wait_ns};
    int ready = ppoll(&(struct pollfd){epoll_fd, POLLIN, 0}, 1, &wait, NULL);
    return ready > 0 ? epoll_wait(epoll_fd, events, most, 0) : ready;
}
