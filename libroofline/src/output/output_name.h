/* Turns the user's pattern into the name of this process's table. */
#ifndef ROOFLINE_OUTPUT_NAME_H
#define ROOFLINE_OUTPUT_NAME_H

#include "diagnostic.h"

#include <limits.h>
#include <sys/types.h>

struct output_name {
    char pattern[PATH_MAX];
    char path[PATH_MAX];
    /* The process that %p stood for, or 0 if the pattern has none. */
    pid_t process;
};

bool output_name_set(struct output_name *name, const char *pattern, struct reason *why_not);

/* True if the path holds the id of another process, as it does after a fork. */
bool output_name_is_stale(const struct output_name *name);
bool output_name_refresh(struct output_name *name, struct reason *why_not);

#endif
