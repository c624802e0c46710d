/* A live process, read through /proc. */
#include "target.h"

#include "error.h"
#include "file_io.h"
#include "mappings.h"
#include "procfs.h"
#include "tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct live {
    /* Any that is alive: once the first has exited, its files in /proc are empty. */
    pid_t thread;
    /* NULL if the process wasn't stopped. */
    struct tracer *tracer;
    int memory_fd;
    struct mappings mappings;
};

static int live_read(void *context, mpid_address_t address, void *buffer, size_t length)
{
    const struct live *live = context;
    return address <= INT64_MAX && read_fully(live->memory_fd, buffer, length, (off_t)address) ? 0
                                                                                               : -1;
}

/* "start-end permissions offset device inode   path" */
static bool add_maps_line(struct mappings *mappings, char *line)
{
    struct mapping mapping;
    char *rest;
    mapping.start = strtoull(line, &rest, 16);
    mapping.end = strtoull(rest + 1, &rest, 16);
    mapping.is_writable = rest[2] == 'w' && rest[4] == 'p';
    mapping.at_file_start = strtoull(rest + strlen(" rw-p"), &rest, 16) == 0;
    rest[strcspn(rest, "\n")] = '\0';
    mapping.file = strchr(rest, '/');
    return mappings_add(mappings, mapping);
}

static bool read_mappings(struct live *live)
{
    /* Those of a stopped process can't change. */
    if (live->tracer && live->mappings.count > 0)
        return true;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", live->thread);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    mappings_free(&live->mappings);
    char *line = NULL;
    size_t capacity = 0;
    bool complete = true;
    while (complete && getline(&line, &capacity, maps) > 0)
        complete = add_maps_line(&live->mappings, line);
    free(line);
    fclose(maps);
    if (!complete)
        mappings_free(&live->mappings);
    return live->mappings.count > 0;
}

static int live_list_writable_ranges(void *context, mpid_range_visitor_t *visit, void *data)
{
    struct live *live = context;
    return read_mappings(live) ? mappings_visit_writable(&live->mappings, visit, data) : -1;
}

static int live_list_modules(void *context, mpid_range_visitor_t *visit, void *data)
{
    struct live *live = context;
    return read_mappings(live) ? mappings_visit_modules(&live->mappings, visit, data) : -1;
}

static int live_list_threads(void *context, mpid_thread_visitor_t *visit, void *data)
{
    const struct live *live = context;
    return threads_visit(tracer_threads(live->tracer), visit, data);
}

static int live_find_symbol(void *context, const char *module, const char *name,
                            mpid_address_t *address)
{
    const struct live *live = context;
    return mappings_find_symbol(&live->mappings, module, name, address);
}

static void live_close(void *context)
{
    struct live *live = context;
    tracer_release(live->tracer);
    if (live->memory_fd >= 0)
        close(live->memory_fd);
    mappings_free(&live->mappings);
    free(live);
}

static bool take_first_thread(void *data, pid_t thread)
{
    *(pid_t *)data = thread;
    return false;
}

static int open_memory(struct live *live, pid_t pid)
{
    procfs_visit_threads(pid, take_first_thread, &live->thread);
    if (live->thread == 0)
        return ERROR(MPID_ERR_NO_PROCESS, "there is no process %d on this machine, or it has ended",
                     pid);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", live->thread);
    live->memory_fd = open(path, O_RDONLY | O_CLOEXEC);
    if (live->memory_fd >= 0)
        return MPID_SUCCESS;
    if (errno == EACCES || errno == EPERM)
        return procfs_explain_denial(live->thread, pid);
    return ERROR(MPID_ERR_NO_PROCESS, "can't open %s: %s", path, strerror(errno));
}

int live_open(int pid, bool stop, struct target *target)
{
    if (stop && pid == getpid())
        return ERROR(MPID_ERR_BAD_ARGUMENT,
                     "a process can't stop itself; use mpid_process_open_running");
    struct live *live = calloc(1, sizeof *live);
    if (!live)
        return OUT_OF_MEMORY();
    live->memory_fd = -1;
    int error = stop ? tracer_stop_process(pid, &live->tracer) : MPID_SUCCESS;
    if (!error)
        error = open_memory(live, pid);
    if (error) {
        live_close(live);
        return error;
    }
    *target = (struct target){
        .callbacks = {MPID_CALLBACKS_VERSION_THREADS, live_read, live_find_symbol,
                      live_list_writable_ranges, stop ? live_list_threads : NULL,
                      live_list_modules},
        .context = live,
        .close = live_close,
    };
    snprintf(target->name, sizeof target->name, "process %d", pid);
    snprintf(target->executable, sizeof target->executable, "/proc/%d/exe", live->thread);
    return MPID_SUCCESS;
}
