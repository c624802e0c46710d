#include "text.h"

#include "file_io.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void text_add(struct text *text, const void *bytes, size_t size)
{
    char *end = text_reserve(text, size);
    if (!end)
        return;
    memcpy(end, bytes, size);
    text->length += size;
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

/* The length of the printable UTF-8 character at `text`, or 0. */
static int printable_length(const unsigned char *text)
{
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    int length = text[0] >= 0xf8   ? 0
                 : text[0] >= 0xf0 ? 4
                 : text[0] >= 0xe0 ? 3
                 : text[0] >= 0xc0 ? 2
                                   : 0;
    unsigned long code = text[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    /* Below these are overlong forms, and the C1 controls. */
    static const unsigned long lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

static void add_escaped(struct text *text, const char *string, const char *escape_start,
                        const char *also_escaped)
{
    for (const unsigned char *c = (const unsigned char *)string; *c;) {
        int length = strchr(also_escaped, *c) ? 0 : printable_length(c);
        if (length == 0)
            text_printf(text, "%s%02x", escape_start, *c++);
        else
            text_add(text, c, (size_t)length);
        c += length;
    }
}

void text_add_printable(struct text *text, const char *string)
{
    add_escaped(text, string, "\\x", "");
}

void text_add_json_string(struct text *text, const char *string)
{
    if (!string) {
        text_printf(text, "null");
        return;
    }
    text_add(text, "\"", 1);
    add_escaped(text, string, "\\u00", "\"\\");
    text_add(text, "\"", 1);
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
