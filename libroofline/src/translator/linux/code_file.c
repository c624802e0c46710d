#include "code_file.h"

#include "file_io.h"
#include "page_faults.h"
#include "space.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FIRST_BYTES = PAGE_BYTES, GAP_BYTES = 16 << 20, MAX_PLACES_TRIED = 4 };

size_t code_file_allowed_size(size_t size)
{
    const rlim_t least_useful = 8 << 20;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= size ||
        limit.rlim_cur < least_useful)
        return size;
    return page_of(limit.rlim_cur);
}

static bool resize(int fd, size_t size)
{
    sigset_t signals;
    write_signals_hold(&signals);
    int failure = ftruncate(fd, (off_t)size) == 0 ? 0 : errno;
    write_signals_release(&signals, failure != 0);
    errno = failure;
    return failure == 0;
}

/*
 * Copies reach the data of libraries more cheaply from nearby. The kernel maps nothing between the
 * dynamic linker and the main stack, so a view can grow there if that gap is far more than the
 * stack may need. Returns an empty span if it isn't, or if mappings go upwards.
 */
static struct span gap_above_libraries(void)
{
    const uintptr_t most_stack = (uintptr_t)64 << 30;
    uintptr_t loader = _r_debug.r_brk, stack = getauxval(AT_RANDOM);
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || (uintptr_t)&gap_above_libraries > loader ||
        stack < loader)
        return (struct span){0};
    uintptr_t for_stack = 2 * (limit.rlim_cur < most_stack ? limit.rlim_cur : most_stack);
    return (struct span){page_of(loader) + GAP_BYTES, stack - for_stack - GAP_BYTES};
}

static long map_runnable(int fd, size_t max_size)
{
    const int protection = PROT_READ | PROT_EXEC;
    struct span gap = gap_above_libraries();
    /* A forked child finds its parent's view in the first place. */
    for (int i = 0; i < MAX_PLACES_TRIED && gap.start + max_size < gap.end; i++) {
        long view = KERNEL(mmap, gap.start, FIRST_BYTES, protection, MAP_SHARED, fd, 0);
        if (view < 0 || (uintptr_t)view == gap.start)
            return view;
        KERNEL(munmap, view, FIRST_BYTES);
        gap.start += max_size;
    }
    return space_map(FIRST_BYTES, protection, MAP_SHARED, fd);
}

static bool map_twice(struct code_file *file, int fd, size_t max_size, struct reason *why_not)
{
    if (!resize(fd, max_size))
        return FAIL(why_not, "no room for a code cache of %zu MB (%s); lower ROOFLINE_CACHE_MB",
                    max_size >> 20, strerror(errno));
    long writable = space_map(FIRST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    if (writable < 0)
        return FAIL(why_not, "no room for a code cache: %s", strerror((int)-writable));
    long runnable = map_runnable(fd, max_size);
    if (runnable < 0) {
        KERNEL(munmap, writable, FIRST_BYTES);
        return FAIL(why_not, "can't map executable memory for a code cache: %s",
                    strerror((int)-runnable));
    }
    /* Copies mean nothing in a core file. */
    KERNEL(madvise, writable, FIRST_BYTES, MADV_DONTDUMP);
    KERNEL(madvise, runnable, FIRST_BYTES, MADV_DONTDUMP);
    *file = (struct code_file){writable, runnable, FIRST_BYTES, FIRST_BYTES, max_size};
    return true;
}

bool code_file_open(struct code_file *file, size_t max_size, struct reason *why_not)
{
    int fd = memfd_create("roofline-code-cache", MFD_CLOEXEC);
    if (fd < 0)
        return FAIL(why_not, "can't create a code cache: memfd_create: %s", strerror(errno));
    bool is_mapped = map_twice(file, fd, max_size, why_not);
    KERNEL(close, fd);
    return is_mapped;
}

static bool grow_view(uintptr_t view, size_t *size, size_t new_size, bool is_writable)
{
    if (new_size <= *size)
        return true;
    if (KERNEL(mremap, view, *size, new_size, 0) < 0)
        return false;
    prefault(view + *size, new_size - *size, is_writable);
    *size = new_size;
    return true;
}

bool code_file_grow(struct code_file *file, size_t size)
{
    if (size <= file->runnable_size)
        return true;
    size = space_next_size(size) < file->max_size ? space_next_size(size) : file->max_size;
    return grow_view(file->writable, &file->writable_size, size, true) &&
           grow_view(file->runnable, &file->runnable_size, size, false);
}

void code_file_stop_writing(const struct code_file *file)
{
    KERNEL(munmap, file->writable, file->writable_size);
}
