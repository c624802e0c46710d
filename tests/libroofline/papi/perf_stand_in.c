#include "perf_stand_in.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

static long (*real_syscall(void))(long, ...)
{
    return dlsym(RTLD_NEXT, "syscall");
}

int real_perf_event_open(struct perf_event_attr *event, int group)
{
    return (int)real_syscall()(SYS_perf_event_open, event, 0, -1, group, 0);
}

/* The sixth argument is read from the stack whether or not the caller gave it. */
__attribute__((no_sanitize("address"))) long syscall(long sysno, ...)
{
    void *words[6];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, void *);
    va_end(arguments);
    if (sysno != SYS_perf_event_open)
        return real_syscall()(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
    struct perf_event_attr event = *(struct perf_event_attr *)words[0];
    return stand_in_for_perf_event_open(&event, (int)(long)words[3]);
}
