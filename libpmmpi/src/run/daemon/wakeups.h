/* How the monitor sleeps between samples. Waking up costs it about as much as a sample does. */
#ifndef PMMPI_WAKEUPS_H
#define PMMPI_WAKEUPS_H

#include <stdint.h>
#include <sys/epoll.h>

/*
 * Lets this thread's timers expire a small part of `interval_ns` late. The kernel can then serve
 * them in an interrupt that comes anyway, such as its tick. 0 ends that.
 */
void wakeups_allow_slack(uint64_t interval_ns);

/* Like epoll_wait, until a time on the monotonic clock. */
int wakeups_wait(int epoll_fd, struct epoll_event events[], int most, uint64_t until_ns);

#endif
