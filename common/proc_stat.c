#include "proc_stat.h"

#include "file_io.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *proc_stat_field(const char *text, enum stat_field field)
{
    /* The second field is the program's name in brackets, and may hold anything. */
    const char *at = strrchr(text, ')');
    for (unsigned i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
}

unsigned long long proc_stat_number(const char *text, enum stat_field field)
{
    const char *at = proc_stat_field(text, field);
    return at ? strtoull(at, NULL, 10) : 0;
}

unsigned long long proc_stat_read_number(pid_t process, enum stat_field field)
{
    char path[64], text[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    return read_short_file(path, text, sizeof text) ? proc_stat_number(text, field) : 0;
}
