#include "mappings.h"

#include "kernel.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

static long open_to_read(const char *path)
{
    return KERNEL(openat, (uint64_t)AT_FDCWD, (uintptr_t)path, O_RDONLY | O_CLOEXEC);
}

/* Both files are the thread's, as the process's are empty once its first thread has ended. */

/* maps */

struct reader {
    long fd;
    long next, length;
    char buffer[PAGE_BYTES];
};

struct line {
    struct span span;
    bool is_readable, is_writable, is_executable, is_shared;
    char *path;
    uint64_t offset, inode;
};

/* Returns a NUL at the end. */
static char read_character(struct reader *reader)
{
    if (reader->next >= reader->length) {
        reader->length = KERNEL(read, reader->fd, (uintptr_t)reader->buffer, sizeof reader->buffer);
        reader->next = 0;
    }
    if (reader->length <= 0)
        return '\0';
    return reader->buffer[reader->next++];
}

/* Also takes the character that ends the number. */
static uint64_t read_number(struct reader *reader, unsigned base)
{
    uint64_t number = 0;
    for (char c = read_character(reader); c >= '0' && c != ':'; c = read_character(reader))
        number = number * base + (uint64_t)(c >= 'a' ? c - 'a' + 10 : c - '0');
    return number;
}

/* With NULL for `path`, it only skips the rest of the line. */
static void read_path(struct reader *reader, char path[PATH_MAX])
{
    size_t length = 0;
    for (char c = read_character(reader); c != '\n' && c != '\0'; c = read_character(reader))
        if (path && (c != ' ' || length > 0) && length < PATH_MAX - 1)
            path[length++] = c;
    if (path)
        path[length] = '\0';
}

/* As in "7f00-7f10 r-xp 00002000 fe:01 1234     /lib/libc.so.6". */
static bool read_line(struct reader *reader, struct line *line)
{
    line->span.start = read_number(reader, 16);
    line->span.end = read_number(reader, 16);
    line->is_readable = read_character(reader) == 'r';
    line->is_writable = read_character(reader) == 'w';
    line->is_executable = read_character(reader) == 'x';
    line->is_shared = read_character(reader) == 's';
    read_character(reader);
    line->offset = read_number(reader, 16);
    read_number(reader, 16);
    read_number(reader, 16);
    line->inode = read_number(reader, 10);
    read_path(reader, line->path);
    return line->span.end > line->span.start;
}

static bool is_code(const struct line *line)
{
    return line->is_readable && line->is_executable;
}

/* `first` becomes the first of the mappings of the last file that was met. */
static bool read_up_to(struct reader *reader, uintptr_t address, struct line *line,
                       struct line *first)
{
    while (read_line(reader, line)) {
        if (line->inode != 0 && line->inode != first->inode)
            *first = *line;
        if (line->span.end > address)
            return span_holds(line->span, address);
    }
    return false;
}

static void read_what_follows(struct reader *reader, uint64_t inode, struct code_mapping *mapping)
{
    struct line line = {0};
    while (read_line(reader, &line)) {
        bool continues_code = is_code(&line) && line.span.start == mapping->code_end;
        bool continues_file = mapping->file.end != 0 && inode != 0 && line.inode == inode;
        if (continues_code)
            mapping->code_end = line.span.end;
        if (continues_file)
            mapping->file.end = line.span.end;
        if (!continues_code && !continues_file)
            return;
    }
}

bool mappings_find_code(uintptr_t address, struct code_mapping *mapping)
{
    struct reader reader = {.fd = open_to_read("/proc/thread-self/maps")};
    if (reader.fd < 0)
        return false;
    static char path[PATH_MAX];
    struct line line = {.path = path}, first = {0};
    bool is_found = read_up_to(&reader, address, &line, &first) && is_code(&line);
    if (is_found) {
        *mapping = (struct code_mapping){.span = line.span,
                                         .code_end = line.span.end,
                                         .may_be_written = line.is_writable || line.is_shared,
                                         .is_vdso = strcmp(path, "[vdso]") == 0,
                                         .path = path};
        if (line.inode != 0 && first.offset == 0 && first.is_readable)
            mapping->file = (struct span){first.span.start, line.span.end};
        if (mapping->is_vdso)
            mapping->file = line.span;
        read_what_follows(&reader, line.inode, mapping);
    }
    KERNEL(close, reader.fd);
    return is_found;
}

/* pagemap */

enum { MAX_PAGES_ASKED = 512, WINDOW_BYTES = MAX_PAGES_ASKED * PAGE_BYTES };

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)
#define PAGE_IS_FILES (UINT64_C(1) << 61)

long pagemap_open(void)
{
    return open_to_read("/proc/thread-self/pagemap");
}

static void find_written(long pagemap, struct span pages, bool is_written[MAX_PAGES_ASKED])
{
    uint64_t entries[MAX_PAGES_ASKED] = {0};
    size_t count = (pages.end - pages.start) / PAGE_BYTES;
    if (pagemap >= 0)
        KERNEL(pread64, pagemap, (uintptr_t)entries, count * sizeof *entries,
               pages.start / PAGE_BYTES * sizeof *entries);
    for (size_t i = 0; i < MAX_PAGES_ASKED; i++)
        is_written[i] =
            (entries[i] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED)) && !(entries[i] & PAGE_IS_FILES);
}

bool pagemap_has_written(long pagemap, struct span span)
{
    bool is_written[MAX_PAGES_ASKED];
    find_written(pagemap, span, is_written);
    return memchr(is_written, true, sizeof is_written);
}

bool pagemap_narrow_to_like_pages(struct span *span, uintptr_t address)
{
    uintptr_t window = address - address % WINDOW_BYTES;
    span->start = span->start > window ? span->start : window;
    span->end = span->end < window + WINDOW_BYTES ? span->end : window + WINDOW_BYTES;

    bool is_written[MAX_PAGES_ASKED];
    long pagemap = pagemap_open();
    find_written(pagemap, *span, is_written);
    pagemap_close(pagemap);

    size_t page = (address - span->start) / PAGE_BYTES, first = page, end = page + 1;
    while (first > 0 && is_written[first - 1] == is_written[page])
        first--;
    while (span->start + end * PAGE_BYTES < span->end && is_written[end] == is_written[page])
        end++;
    *span = (struct span){span->start + first * PAGE_BYTES, span->start + end * PAGE_BYTES};
    return is_written[page];
}

void pagemap_close(long pagemap)
{
    if (pagemap >= 0)
        KERNEL(close, pagemap);
}
