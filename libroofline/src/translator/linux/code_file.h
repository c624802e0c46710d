/*
 * A file in memory that is mapped twice, so that no page is both writable and executable. It keeps
 * no descriptor, which the program could close, and its views grow as they are needed.
 */
#ifndef ROOFLINE_LINUX_CODE_FILE_H
#define ROOFLINE_LINUX_CODE_FILE_H

#include "diagnostic.h"

#include <stddef.h>
#include <stdint.h>

struct code_file {
    uintptr_t writable, runnable;
    size_t writable_size, runnable_size, max_size;
};

/* `size`, or less if the limit on files is lower and still leaves a useful cache. */
size_t code_file_allowed_size(size_t size);

bool code_file_open(struct code_file *file, size_t max_size, struct reason *why_not);

/* Makes both views cover `size` bytes. False without address space. */
bool code_file_grow(struct code_file *file, size_t size);

void code_file_stop_writing(const struct code_file *file);

#endif
