#include "procfs.h"

#include "error.h"
#include "file_io.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_SIZE = 2048 };

/* The value on a line of /proc/N/status, or NULL. `key` starts with a newline. */
static const char *status_field(pid_t thread, const char *key, char status[STATUS_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    const char *line = read_short_file(path, status, STATUS_SIZE) ? strstr(status, key) : NULL;
    return line ? line + strlen(key) : NULL;
}

static long status_number(pid_t thread, const char *key)
{
    char status[STATUS_SIZE];
    const char *value = status_field(thread, key, status);
    return value ? strtol(value, NULL, 10) : -1;
}

long procfs_thread_count(pid_t pid)
{
    return status_number(pid, "\nThreads:");
}

pid_t procfs_first_thread(pid_t pid)
{
    return (pid_t)status_number(pid, "\nTgid:");
}

char procfs_thread_state(pid_t thread)
{
    char status[STATUS_SIZE];
    const char *value = status_field(thread, "\nState:\t", status);
    return *(value ? value : "X");
}

bool procfs_thread_has_ended(pid_t thread)
{
    char state = procfs_thread_state(thread);
    return state == 'X' || state == 'Z';
}

void procfs_visit_threads(pid_t pid, thread_visitor *visit, void *data)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > 0 && !procfs_thread_has_ended(thread) && !visit(data, thread))
            break;
    }
    closedir(folder);
}

#define DENIED "permission to attach to process %d is denied: "

int procfs_explain_denial(pid_t thread, pid_t pid)
{
    char scope[8] = "0";
    long tracer = status_number(thread, "\nTracerPid:");
    long owner = status_number(thread, "\nUid:");
    if (owner >= 0 && owner != (long)geteuid() && geteuid() != 0)
        return ERROR(MPID_ERR_DENIED, DENIED "it belongs to user %ld; run as that user", pid,
                     owner);
    if (tracer > 0)
        return ERROR(MPID_ERR_DENIED,
                     DENIED "process %ld is already tracing it; detach that, or read without "
                            "stopping (--no-stop)",
                     pid, tracer);
    if (read_short_file("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope) &&
        scope[0] != '0')
        return ERROR(MPID_ERR_DENIED,
                     DENIED "kernel.yama.ptrace_scope is %c; have it set to 0, or use a core file",
                     pid, scope[0]);
    return ERROR(MPID_ERR_DENIED,
                 DENIED "it is marked as not dumpable, or a container or security policy forbids "
                        "ptrace; use a core file",
                 pid);
}
