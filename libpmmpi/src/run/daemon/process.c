#include "process.h"

#include "file_io.h"
#include "node/cpu_time.h"
#include "proc_stat.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Headers from before Linux 5.3 lack it. The number is the same on x86-64, Arm and POWER. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum { STAT_SIZE = 2048, STAT_PATH_SIZE = 64 };

static const char *stat_path(char path[STAT_PATH_SIZE], pid_t pid)
{
    snprintf(path, STAT_PATH_SIZE, "/proc/%ld/stat", (long)pid);
    return path;
}

static bool read_stat(pid_t pid, char stat[STAT_SIZE])
{
    char path[STAT_PATH_SIZE];
    return read_short_file(stat_path(path, pid), stat, STAT_SIZE);
}

static bool is_gone(pid_t pid)
{
    return kill(pid, 0) != 0 && errno == ESRCH;
}

/* Half of the descriptors are left for connections, counters and the log. */
static int if_affordable(int fd)
{
    struct rlimit limit;
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd < limit.rlim_cur / 2)
        return fd;
    close(fd);
    return -1;
}

struct process process_open(pid_t pid)
{
    char path[STAT_PATH_SIZE];
    struct process process = {pid, if_affordable((int)syscall(SYS_pidfd_open, pid, 0)), -1};
    if (process.pidfd < 0)
        process.stat_fd = if_affordable(open(stat_path(path, pid), O_RDONLY | O_CLOEXEC));
    return process;
}

void process_close(const struct process *process)
{
    if (process->pidfd >= 0)
        close(process->pidfd);
    if (process->stat_fd >= 0)
        close(process->stat_fd);
}

bool process_is_ending(pid_t pid)
{
    enum { PF_EXITING = 4 };
    char stat[STAT_SIZE];
    if (!read_stat(pid, stat))
        return is_gone(pid);
    return proc_stat_number(stat, STAT_FLAGS) & PF_EXITING;
}

/* False unless the process has ended and its parent has yet to wait for it. */
static bool parse_zombie(const char *stat, struct ending *ending)
{
    const char *state = proc_stat_field(stat, STAT_STATE);
    /* The state is the first thread's, which others may outlive. */
    if (!state || *state != 'Z' || proc_stat_number(stat, STAT_THREADS) > 1)
        return false;
    uint64_t ticks = 0;
    for (enum stat_field field = STAT_USER_TIME; field <= STAT_CHILDRENS_SYSTEM_TIME; field++)
        ticks += proc_stat_number(stat, field);
    *ending = (struct ending){(int)proc_stat_number(stat, STAT_EXIT_CODE), cpu_ticks_to_us(ticks)};
    return true;
}

/* PIDFD_GET_INFO, which gives the status of a reaped process since Linux 6.15. */
static int status_of_reaped(int pidfd)
{
    enum { INFO_EXIT = 1 << 3 };
    struct {
        uint64_t mask;
        uint64_t cgroup;
        uint32_t ids[11];
        int32_t status;
    } info = {.mask = INFO_EXIT};
    bool is_known = ioctl(pidfd, _IOWR(0xff, 11, info), &info) == 0 && info.mask & INFO_EXIT;
    return is_known ? info.status : UNKNOWN_STATUS;
}

static bool has_ended_without_pidfd(const struct process *process, struct ending *ending)
{
    char stat[STAT_SIZE];
    if (process->stat_fd < 0)
        return read_stat(process->pid, stat) ? parse_zombie(stat, ending) : is_gone(process->pid);
    ssize_t length = pread(process->stat_fd, stat, sizeof stat - 1, 0);
    if (length < 0)
        return errno == ESRCH;
    stat[length] = '\0';
    return parse_zombie(stat, ending);
}

bool process_has_ended(const struct process *process, struct ending *ending)
{
    char stat[STAT_SIZE];
    *ending = (struct ending){UNKNOWN_STATUS, -1};
    if (process->pidfd < 0)
        return has_ended_without_pidfd(process, ending);
    if (poll(&(struct pollfd){process->pidfd, POLLIN, 0}, 1, 0) <= 0)
        return false;
    if (!read_stat(process->pid, stat) || !parse_zombie(stat, ending))
        *ending = (struct ending){status_of_reaped(process->pidfd), -1};
    return true;
}
