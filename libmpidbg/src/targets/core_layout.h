/* What a core file's headers and notes say: its memory, its mapped files and its threads. */
#ifndef MPIDBG_CORE_LAYOUT_H
#define MPIDBG_CORE_LAYOUT_H

#include "mappings.h"
#include "threads.h"

struct segment {
    mpid_address_t start, end;
    /* How much of it was dumped, and where in the file. */
    uint64_t dumped, file_offset;
    bool is_writable;
};

struct segments {
    struct segment *items;
    size_t count, capacity;
};

/* The segments and the mappings are in order of address. */
struct core_layout {
    struct segments segments;
    struct mappings mappings;
    struct threads threads;
};

/* Returns an error code. The layout is to be freed either way. */
int core_layout_read(struct core_layout *layout, int fd, const char *path);
void core_layout_free(struct core_layout *layout);

/* NULL if the address is in none. */
const struct segment *core_segment_at(const struct core_layout *layout, mpid_address_t address);

#endif
