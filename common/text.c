#include "text.h"

#include "file_io.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

char *text_reserve(struct text *text, size_t size)
{
    if (text->out_of_memory)
        return NULL;
    if (text->capacity - text->length < size) {
        size_t capacity = 2 * text->capacity + size;
        char *data = realloc(text->data, capacity);
        text->out_of_memory = !data;
        if (!data)
            return NULL;
        text->data = data;
        text->capacity = capacity;
    }
    return text->data + text->length;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = text_reserve(text, length + 1);
    if (!end)
        return;
    va_start(arguments, format);
    vsnprintf(end, length + 1, format, arguments);
    va_end(arguments);
    text->length += length;
}

void text_add_json_string(struct text *text, const char *string)
{
    if (!string) {
        text_printf(text, "null");
        return;
    }
    text_printf(text, "\"");
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            text_printf(text, "\\u%04x", *c);
        else
            text_printf(text, "%c", *c);
    }
    text_printf(text, "\"");
}

bool text_write(const struct text *text, int fd)
{
    if (text->out_of_memory) {
        errno = ENOMEM;
        return false;
    }
    return write_fully(fd, text->data, text->length, AT_FILE_POSITION) == text->length;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}
