/* A core file, from the kernel or from gcore. Only the parts that are asked for are read. */
#include "target.h"

#include "core_layout.h"
#include "error.h"
#include "file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct core {
    int fd;
    struct core_layout layout;
};

static int core_read(void *context, mpid_address_t address, void *buffer, size_t length)
{
    const struct core *core = context;
    while (length > 0) {
        const struct segment *segment = core_segment_at(&core->layout, address);
        if (!segment || address - segment->start >= segment->dumped)
            return -1;
        uint64_t offset = address - segment->start;
        size_t count = length < segment->dumped - offset ? length : segment->dumped - offset;
        if (!read_fully(core->fd, buffer, count, (off_t)(segment->file_offset + offset)))
            return -1;
        buffer = (char *)buffer + count;
        address += count;
        length -= count;
    }
    return 0;
}

static int core_find_symbol(void *context, const char *module, const char *name,
                            mpid_address_t *address)
{
    const struct core *core = context;
    return mappings_find_symbol(&core->layout.mappings, module, name, address);
}

static int core_list_writable_ranges(void *context, mpid_range_visitor_t *visit, void *data)
{
    const struct core *core = context;
    return mappings_visit_writable(&core->layout.mappings, visit, data);
}

static int core_list_threads(void *context, mpid_thread_visitor_t *visit, void *data)
{
    const struct core *core = context;
    return threads_visit(&core->layout.threads, visit, data);
}

static int core_list_modules(void *context, mpid_range_visitor_t *visit, void *data)
{
    const struct core *core = context;
    return mappings_visit_modules(&core->layout.mappings, visit, data);
}

static void core_close(void *context)
{
    struct core *core = context;
    core_layout_free(&core->layout);
    if (core->fd >= 0)
        close(core->fd);
    free(core);
}

static int open_file(struct core *core, const char *path)
{
    struct stat status;
    core->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (core->fd < 0 || fstat(core->fd, &status) != 0)
        return ERROR(errno == EACCES ? MPID_ERR_DENIED : MPID_ERR_NOT_A_CORE, "can't open %s: %s",
                     path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return ERROR(MPID_ERR_NOT_A_CORE,
                     "%s is not a core file: it is a folder, a pipe or a device", path);
    return core_layout_read(&core->layout, core->fd, path);
}

int core_open(const char *path, struct target *target)
{
    struct core *core = calloc(1, sizeof *core);
    if (!core)
        return OUT_OF_MEMORY();
    int error = open_file(core, path);
    if (error) {
        core_close(core);
        return error;
    }
    *target = (struct target){
        .callbacks = {MPID_CALLBACKS_VERSION_THREADS, core_read, core_find_symbol,
                      core_list_writable_ranges, core_list_threads, core_list_modules},
        .context = core,
        .close = core_close,
    };
    snprintf(target->name, sizeof target->name, "the process in %s", path);
    return MPID_SUCCESS;
}
