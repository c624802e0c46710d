#include "procfs.h"

#include "error.h"
#include "file_io.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VALUE_SIZE = 32 };

/* The start of a value in /proc/N/status. Read by lines, as the list of groups has no bound. */
static bool status_field(pid_t thread, const char *key, char value[VALUE_SIZE])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", thread);
    FILE *status = fopen(path, "re");
    if (!status)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, status) > 0)
        found = strncmp(line, key, strlen(key)) == 0;
    if (found)
        snprintf(value, VALUE_SIZE, "%s", line + strlen(key));
    free(line);
    fclose(status);
    return found;
}

static long status_number(pid_t thread, const char *key)
{
    char value[VALUE_SIZE];
    return status_field(thread, key, value) ? strtol(value, NULL, 10) : -1;
}

long procfs_thread_count(pid_t pid)
{
    return status_number(pid, "Threads:");
}

pid_t procfs_first_thread(pid_t pid)
{
    return (pid_t)status_number(pid, "Tgid:");
}

char procfs_thread_state(pid_t thread)
{
    char value[VALUE_SIZE] = "X";
    status_field(thread, "State:\t", value);
    return value[0];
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
    long tracer = status_number(thread, "TracerPid:");
    long owner = status_number(thread, "Uid:");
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
