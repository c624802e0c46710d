#include "cpu_time.h"

#include "file_io.h"
#include "sources/cpu_ticks.h"

#include <unistd.h>

int64_t cpu_ticks_to_us(uint64_t ticks)
{
    return (int64_t)ticks * (1000000 / sysconf(_SC_CLK_TCK));
}

struct cpu_times node_cpu_times(void)
{
    struct cpu_ticks ticks;
    char line[256];
    if (!read_short_file("/proc/stat", line, sizeof line) || !cpu_ticks_parse(line, &ticks))
        return (struct cpu_times){0};
    return (struct cpu_times){.busy_us = cpu_ticks_to_us(ticks.busy),
                              .all_us = cpu_ticks_to_us(ticks.busy + ticks.idle)};
}

struct cpu_times node_cpu_times_since(struct cpu_times start, int64_t job_us)
{
    struct cpu_times now = node_cpu_times();
    if (start.all_us == 0 || now.busy_us < start.busy_us)
        return (struct cpu_times){0};
    return (struct cpu_times){now.busy_us - start.busy_us, now.all_us - start.all_us, job_us};
}
