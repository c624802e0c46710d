#include "cpu_ticks.h"

#include "sysfs.h"

#include <string.h>

/* The first columns of /proc/stat. Those after them are counted within these. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMN_COUNT };

bool cpu_ticks_parse(const char *line, struct cpu_ticks *ticks)
{
    if (strncmp(line, "cpu ", 4) != 0)
        return false;
    *ticks = (struct cpu_ticks){0};
    const char *rest = line + 4;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        uint64_t count;
        rest = parse_digits(skip_blanks(rest), &count);
        if (!rest)
            return false;
        /* Stolen time is another virtual machine's work. */
        bool is_idle = column == IDLE || column == IOWAIT || column == STEAL;
        *(is_idle ? &ticks->idle : &ticks->busy) += count;
    }
    return true;
}
