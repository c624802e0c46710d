#include "counters.h"

#include "clock.h"
#include "file_io.h"
#include "proc_stat.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread that polls has noticed all that it was sent once it has had this much, or such turns. */
enum { ENOUGH_RUN_MS = 20, ENOUGH_TURNS = 5 };

static bool add_counter(struct counters *counters, pid_t thread, uint32_t type,
                        mpid_address_t address, uint64_t length)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                         .size = sizeof attributes,
                                         .bp_type = type,
                                         .bp_addr = address,
                                         .bp_len = length,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    if (!address || counters->count == MAX_COUNTERS)
        return false;
    int fd = (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0)
        counters->fds[counters->count++] = fd;
    return fd >= 0;
}

bool count_executions(struct counters *counters, pid_t thread, mpid_address_t instruction)
{
    /* x86-64 wants the length of a long, and aarch64 that of an instruction. */
    return add_counter(counters, thread, HW_BREAKPOINT_X, instruction, sizeof(long)) ||
           add_counter(counters, thread, HW_BREAKPOINT_X, instruction, HW_BREAKPOINT_LEN_4);
}

bool count_writes(struct counters *counters, pid_t thread, mpid_address_t word)
{
    return add_counter(counters, thread, HW_BREAKPOINT_W, word, HW_BREAKPOINT_LEN_4);
}

int counters_first_hit(const struct counters *counters)
{
    for (int i = 0; i < counters->count; i++) {
        uint64_t hits;
        /* A counter that can't be read proves nothing, so it counts as hit. */
        if (read(counters->fds[i], &hits, sizeof hits) != sizeof hits || hits > 0)
            return i;
    }
    return -1;
}

void counters_close(struct counters *counters)
{
    while (counters->count > 0)
        close(counters->fds[--counters->count]);
}

static const char *after_key(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : "";
}

struct schedule schedule_of(pid_t pid, pid_t thread)
{
    char path[64], text[16384];
    struct schedule schedule = {0};
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", pid, thread);
    if (!read_short_file(path, text, sizeof text))
        return schedule;
    schedule.state = after_key(text, "\nState:\t")[0];
    schedule.sleeps = strtoull(after_key(text, "\nvoluntary_ctxt_switches:"), NULL, 10);
    schedule.preemptions = strtoull(after_key(text, "\nnonvoluntary_ctxt_switches:"), NULL, 10);
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, thread);
    if (read_short_file(path, text, sizeof text))
        schedule.run_ns +=
            (proc_stat_number(text, STAT_USER_TIME) + proc_stat_number(text, STAT_SYSTEM_TIME)) *
            (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    return schedule;
}

enum activity activity_between(const struct schedule *before, const struct schedule *after)
{
    if (!before->state || !after->state)
        return ACTIVITY_UNKNOWN;
    if (after->state == 'T' || after->state == 't')
        return ACTIVITY_STOPPED;
    if (after->state == 'D')
        return ACTIVITY_STARVED;
    if (after->state == 'S' || after->sleeps - before->sleeps >= ENOUGH_TURNS)
        return ACTIVITY_ASLEEP;
    return after->run_ns - before->run_ns >= ENOUGH_RUN_MS * NS_PER_MS ||
                   after->preemptions - before->preemptions >= ENOUGH_TURNS
               ? ACTIVITY_RUNNING
               : ACTIVITY_STARVED;
}
