/* The list comes from the kernel, since the loader's own is under a lock that a handler can't take.
 */
#include "modules.h"

#include "clock.h"
#include "module_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATH_BYTES = MAX_MODULES * 128, KNOWN_ANONYMOUS = 16 };

/* A library may be unloaded, and another take its place, with no word to us. */
#define STALE_AFTER_NS (2 * NS_PER_SECOND)

struct mapping {
    uintptr_t start, end;
    bool is_code;
    uint64_t offset, inode;
    char *path;
};

struct scan {
    int memory;
    /* The latest mapping of the start of a file. */
    struct mapping header;
    /* The address that no module was found for, or 0. */
    uintptr_t missed;
};

static struct loaded_module modules[MAX_MODULES];
static atomic_size_t module_count = 1;
static atomic_flag is_scanning;
static _Atomic uint64_t scanned_ns;

/* Generated code that has been met, so that each sample in it doesn't start a scan. */
static struct {
    _Atomic uintptr_t start, end;
} anonymous[KNOWN_ANONYMOUS];

static const char *keep_path(const char *path)
{
    static char paths[PATH_BYTES];
    static size_t used;
    size_t size = strlen(path) + 1;
    if (size > sizeof paths - used)
        return NULL;
    used += size;
    return memcpy(paths + used - size, path, size);
}

static void describe_file(struct loaded_module *module, char *path)
{
    struct stat status;
    char *deleted = strstr(path, " (deleted)");
    if (deleted) {
        *deleted = '\0';
    } else if (path[0] == '/' && stat(path, &status) == 0) {
        module->size = (uint64_t)status.st_size;
        module->mtime_ns =
            (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    }
    module->kind = module_kind_of(path);
}

static bool is_same_module(const struct loaded_module *a, const struct loaded_module *b)
{
    return a->header == b->header && a->inode == b->inode && a->mtime_ns == b->mtime_ns &&
           memcmp(a->build_id, b->build_id, sizeof a->build_id) == 0;
}

/* A library that is loaded again in the same place is the same module. */
static struct loaded_module *add_module(const struct scan *scan, char *path)
{
    struct loaded_module module = {
        .index = module_count, .header = scan->header.start, .inode = scan->header.inode};
    if (!module_read_headers(&module, scan->memory))
        return NULL;
    describe_file(&module, path);
    for (size_t i = 1; i < module.index; i++)
        if (is_same_module(&modules[i], &module))
            return &modules[i];
    module.path = module.index < MAX_MODULES ? keep_path(path) : NULL;
    if (!module.path)
        return NULL;
    modules[module.index] = module;
    module_count++;
    return &modules[module.index];
}

static struct loaded_module *module_of(const struct scan *scan, const struct mapping *code)
{
    if (code->inode != scan->header.inode || (!code->inode && strcmp(code->path, "[vdso]") != 0))
        return NULL;
    for (struct loaded_module *module = modules + 1; module < modules + module_count; module++)
        if (module->is_loaded && module->header == scan->header.start &&
            module->inode == code->inode)
            return module;
    return add_module(scan, code->path);
}

static void note_anonymous(const struct mapping *mapping)
{
    static size_t next;
    next = (next + 1) % KNOWN_ANONYMOUS;
    anonymous[next].end = 0;
    anonymous[next].start = mapping->start;
    anonymous[next].end = mapping->end;
}

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static struct mapping parse_mapping(char *line)
{
    struct mapping mapping;
    mapping.start = strtoul(line, &line, 16);
    mapping.end = strtoul(line + 1, &line, 16);
    mapping.is_code = line[3] == 'x';
    mapping.offset = strtoull(line + 5, &line, 16);
    mapping.inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
    mapping.path = line + strspn(line, " ");
    return mapping;
}

static void scan_line(struct scan *scan, char *line)
{
    struct mapping mapping = parse_mapping(line);
    /* Some linkers start the code in the file's first page, which is then mapped twice. */
    bool is_second_view = mapping.is_code && mapping.inode && mapping.inode == scan->header.inode &&
                          !scan->header.is_code;
    if (mapping.offset == 0 && mapping.path[0] && !is_second_view)
        scan->header = mapping;
    if (!mapping.is_code)
        return;
    struct loaded_module *module = module_of(scan, &mapping);
    if (module)
        module->is_loaded = module->is_in_maps = true;
    if (scan->missed >= mapping.start && scan->missed < mapping.end && !modules_find(scan->missed))
        note_anonymous(&mapping);
}

static bool scan_lines(struct scan *scan, int maps)
{
    static char text[4 * PATH_MAX];
    size_t length = 0;
    ssize_t count;
    while ((count = syscall(SYS_read, maps, text + length, sizeof text - length)) > 0) {
        char *line = text, *end = text + length + count;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            scan_line(scan, line);
        }
        length = (size_t)(end - line);
        memmove(text, line, length);
    }
    return count == 0;
}

static int open_to_read(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

/* The C library's calls for files are cancellation points, so it goes around them. */
static bool refresh(uintptr_t missed)
{
    if (atomic_flag_test_and_set(&is_scanning))
        return false;
    /* /proc/self is empty once the first thread has ended. */
    int maps = open_to_read("/proc/thread-self/maps");
    struct scan scan = {.memory = open_to_read("/proc/thread-self/mem"), .missed = missed};
    for (size_t i = 1; i < module_count; i++)
        modules[i].is_in_maps = false;
    for (size_t i = 0; !missed && i < KNOWN_ANONYMOUS; i++)
        anonymous[i].end = 0;
    bool is_whole = maps >= 0 && scan.memory >= 0 && scan_lines(&scan, maps);
    for (size_t i = 1; is_whole && i < module_count; i++)
        modules[i].is_loaded = modules[i].is_in_maps;
    syscall(SYS_close, maps);
    syscall(SYS_close, scan.memory);
    scanned_ns = monotonic_ns();
    atomic_flag_clear(&is_scanning);
    return is_whole;
}

bool modules_refresh(void)
{
    return refresh(0);
}

void modules_notice_unloads(void)
{
    for (struct loaded_module *module = modules + 1; module < modules + module_count; module++)
        if (module->is_loaded && syscall(SYS_msync, module->header, 1, MS_ASYNC) != 0)
            module->is_loaded = false;
}

const struct loaded_module *modules_find(uintptr_t address)
{
    const struct loaded_module *end = modules + module_count;
    for (const struct loaded_module *module = modules + 1; module < end; module++)
        if (address >= module->code_start && address < module->code_end && module->is_loaded)
            return module;
    return NULL;
}

const struct loaded_module *modules_locate(uintptr_t address)
{
    if (monotonic_ns() > scanned_ns + STALE_AFTER_NS)
        refresh(0);
    const struct loaded_module *module = modules_find(address);
    if (module)
        return module;
    for (size_t i = 0; i < KNOWN_ANONYMOUS; i++)
        if (address >= anonymous[i].start && address < anonymous[i].end)
            return &modules[0];
    if (!refresh(address))
        return NULL;
    module = modules_find(address);
    return module ? module : &modules[0];
}

size_t modules_count(void)
{
    return module_count;
}

const struct loaded_module *modules_at(size_t index)
{
    return &modules[index];
}

void modules_after_fork(void)
{
    atomic_flag_clear(&is_scanning);
}
