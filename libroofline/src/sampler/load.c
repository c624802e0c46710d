#include "load.h"

#include "cancellation.h"
#include "file_io.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads the start of a file, where the caller could not be cancelled before. */
static bool read_figures(const char *path, char *text, size_t size)
{
    int cancel_state = cancellation_hold();
    bool is_read = read_short_file(path, text, size);
    cancellation_restore(cancel_state);
    return is_read;
}

uint64_t thread_run_queue_ns(pid_t thread)
{
    char path[64], text[80];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", (int)thread);
    /* The time in the queue is the second figure. */
    return read_figures(path, text, sizeof text) ? strtoull(strchrnul(text, ' '), NULL, 10) : 0;
}

uint64_t process_run_queue_ns(void)
{
    uint64_t sum = 0;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return 0;
    for (struct dirent *entry; (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            sum += thread_run_queue_ns((pid_t)strtol(entry->d_name, NULL, 10));
    closedir(threads);
    return sum;
}

uint64_t machine_cpu_ns(void)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, COLUMN_COUNT };
    char text[256];
    if (!read_figures("/proc/stat", text, sizeof text))
        return 0;
    uint64_t ticks = 0;
    char *figure = strchrnul(text, ' ');
    for (int column = USER; column < COLUMN_COUNT; column++) {
        uint64_t value = strtoull(figure, &figure, 10);
        ticks += column == IDLE || column == IO_WAIT ? 0 : value;
    }
    return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}
