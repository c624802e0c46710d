#include "watched_ranks.h"

#include "array.h"
#include "file_io.h"
#include "node/cpu_time.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Headers from before Linux 5.3 lack it. The number is the same on x86-64, Arm and POWER. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* Columns of /proc/PID/stat, counted from 1. */
enum {
    STATE_COLUMN = 3,
    FLAGS_COLUMN = 9,
    FIRST_CPU_COLUMN = 14,
    LAST_CPU_COLUMN = 17,
    STATUS_COLUMN = 52
};

enum { STAT_SIZE = 2048 };

struct ending {
    /* As from wait(). */
    int status;
    /* -1 if it is unknown. */
    int64_t cpu_us;
};

enum verdict watched_ranks_add(struct watched_ranks *ranks, pid_t pid,
                               const struct message *message, int epoll_fd, void *event_data)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->items[i].rank == message->rank)
            return RANK_IS_TAKEN;
    if (rank_set_has(&ranks->seen, message->rank))
        return RANK_HAS_ENDED;
    /* The id is 0 for a process in a namespace that this one can't see into. */
    if (pid == 0 || !ARRAY_MAKE_ROOM(ranks))
        return RANK_IS_TAKEN;
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    struct epoll_event event = {EPOLLIN, {event_data}};
    ranks->need_checks |= pidfd < 0 || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, pidfd, &event) != 0;
    ranks->items[ranks->count++] = (struct watched_rank){pid, message->rank, pidfd, message->value};
    if (ranks->seen.bits.length == 0 || message->rank < ranks->lowest)
        ranks->lowest = message->rank;
    rank_set_add(&ranks->seen, message->rank);
    return RANK_IS_ACCEPTED;
}

static void remove_at(struct watched_ranks *ranks, size_t index, struct ending ending)
{
    struct watched_rank *rank = &ranks->items[index];
    if (WIFSIGNALED(ending.status) && !ranks->signal)
        ranks->signal = WTERMSIG(ending.status);
    /* The children of a killed process may still be running, and their time is not in its own. */
    if (ending.cpu_us < 0 || WIFSIGNALED(ending.status))
        ranks->cpu_us = -1;
    else if (ranks->cpu_us >= 0 && ending.cpu_us > rank->start_cpu_us)
        ranks->cpu_us += ending.cpu_us - rank->start_cpu_us;
    if (rank->pidfd >= 0)
        close(rank->pidfd);
    *rank = ranks->items[--ranks->count];
}

bool watched_ranks_remove(struct watched_ranks *ranks, pid_t pid, const struct message *message)
{
    for (size_t i = 0; i < ranks->count; i++) {
        if (ranks->items[i].pid != pid)
            continue;
        if (message->kind == MESSAGE_CANCEL)
            rank_set_remove(&ranks->seen, ranks->items[i].rank);
        remove_at(ranks, i, (struct ending){.cpu_us = message->value});
        return true;
    }
    return false;
}

/* What follows the name in /proc/PID/stat, from its closing bracket, or NULL. */
static char *read_stat(pid_t pid, char stat[STAT_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/stat", (long)pid);
    return read_short_file(path, stat, STAT_SIZE) ? strrchr(stat, ')') : NULL;
}

bool process_is_ending(pid_t pid)
{
    enum { PF_EXITING = 4 };
    char stat[STAT_SIZE], *rest = read_stat(pid, stat);
    if (!rest)
        return kill(pid, 0) != 0 && errno == ESRCH;
    for (int column = STATE_COLUMN; rest && column <= FLAGS_COLUMN; column++)
        rest = strchr(rest + 1, ' ');
    return rest && strtoul(rest, NULL, 10) & PF_EXITING;
}

/* False unless the process has ended and its parent has yet to wait for it. */
static bool read_zombie(pid_t pid, struct ending *ending)
{
    char stat[STAT_SIZE], *rest = read_stat(pid, stat);
    if (!rest || strncmp(rest, ") Z ", 4) != 0)
        return false;
    uint64_t ticks = 0;
    rest += strlen(") Z");
    for (int column = STATE_COLUMN + 1; column <= STATUS_COLUMN; column++) {
        uint64_t number = strtoull(rest, &rest, 10);
        ticks += column >= FIRST_CPU_COLUMN && column <= LAST_CPU_COLUMN ? number : 0;
        ending->status = (int)number;
    }
    ending->cpu_us = cpu_ticks_to_us(ticks);
    return true;
}

/* PIDFD_GET_INFO, which gives the status of a reaped process since Linux 6.15. 0 if it doesn't. */
static int status_of_reaped(int pidfd)
{
    enum { INFO_EXIT = 1 << 3 };
    struct {
        uint64_t mask;
        uint64_t cgroup;
        uint32_t ids[11];
        int32_t status;
    } info = {.mask = INFO_EXIT};
    return ioctl(pidfd, _IOWR(0xff, 11, info), &info) == 0 && info.mask & INFO_EXIT ? info.status
                                                                                    : 0;
}

static bool has_ended(const struct watched_rank *rank, struct ending *ending)
{
    *ending = (struct ending){.cpu_us = -1};
    if (rank->pidfd < 0)
        return read_zombie(rank->pid, ending) || (kill(rank->pid, 0) != 0 && errno == ESRCH);
    if (poll(&(struct pollfd){rank->pidfd, POLLIN, 0}, 1, 0) <= 0)
        return false;
    if (!read_zombie(rank->pid, ending))
        ending->status = status_of_reaped(rank->pidfd);
    return true;
}

void watched_ranks_check(struct watched_ranks *ranks)
{
    struct ending ending;
    for (size_t i = ranks->count; i-- > 0;)
        if (has_ended(&ranks->items[i], &ending))
            remove_at(ranks, i, ending);
}
