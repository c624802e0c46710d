/* What the kernel says of this process's memory, read without libc. */
#ifndef ROOFLINE_LINUX_MAPPINGS_H
#define ROOFLINE_LINUX_MAPPINGS_H

#include "translator/place.h"

#include <stddef.h>

struct code_mapping {
    struct span span;
    /* Further than its own end, where more code follows at once. */
    uintptr_t code_end;
    /* Writable or shared. */
    bool may_be_written;
    bool is_vdso;
    /* All the mappings of the same file, if the first holds its start and can be read. Or empty. */
    struct span file;
    /* Valid until the next call. */
    const char *path;
};

/* With the cache locked. False unless the address can be both read and run. */
bool mappings_find_code(uintptr_t address, struct code_mapping *mapping);

/*
 * A page of a private mapping that has been written to is no longer its file's. If the kernel won't
 * tell, none has been.
 */

/* Narrows `span` to pages around `address` that are all written to, or none, and returns which. */
bool pagemap_narrow_to_like_pages(struct span *span, uintptr_t address);

/* For spans that have been narrowed. */
long pagemap_open(void);
bool pagemap_has_written(long pagemap, struct span span);
void pagemap_close(long pagemap);

#endif
