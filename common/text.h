/* A string that grows. After a failed allocation it ignores additions, so check once at the end. */
#ifndef HPCPROBES_TEXT_H
#define HPCPROBES_TEXT_H

#include "diagnostic.h"

#include <stddef.h>

/* Starts as {0}. The data has no closing NUL. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool out_of_memory;
};

/* Room for `size` more bytes, or NULL. The caller adds what it used to `length`. */
char *text_reserve(struct text *text, size_t size);

void text_add(struct text *text, const void *bytes, size_t size);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a name for a terminal: control characters, and bytes that aren't UTF-8, become \xHH. */
void text_add_printable(struct text *text, const char *string);

/* Adds a quoted JSON string, or null for NULL. Bytes that aren't UTF-8 are taken as Latin-1. */
void text_add_json_string(struct text *text, const char *string);

/* Writes it all at the file's position. False with errno set on failure. */
bool text_write(const struct text *text, int fd);

void text_free(struct text *text);

#endif
