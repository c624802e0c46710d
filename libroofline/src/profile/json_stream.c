#include "json_stream.h"

#include <errno.h>

enum { BUFFER_BYTES = 128 * 1024, ROOM_BYTES = 32 * 1024, MAX_DIGITS = 20 };

struct json_stream json_stream_open(struct descriptor *file)
{
    static char buffer[BUFFER_BYTES];
    return (struct json_stream){.file = file,
                                .buffer = {.data = buffer, .capacity = sizeof buffer}};
}

static void flush(struct json_stream *out)
{
    if (!out->error && !text_write(&out->buffer, descriptor_fd(out->file)))
        out->error = errno;
    out->buffer.length = 0;
}

struct text *json_stream_text(struct json_stream *out)
{
    if (out->buffer.length > BUFFER_BYTES - ROOM_BYTES)
        flush(out);
    return &out->buffer;
}

void json_stream_start_list(struct json_stream *out, const char *key)
{
    text_printf(json_stream_text(out), ",\n\"%s\": [", key);
    out->needs_comma = false;
}

struct text *json_stream_item(struct json_stream *out)
{
    struct text *text = json_stream_text(out);
    if (out->needs_comma)
        text_add(text, ",", 1);
    out->needs_comma = true;
    return text;
}

/* A profile has millions of numbers, and printf would take most of the time of writing it. */
void json_stream_add_row(struct json_stream *out, const uint64_t row[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char digits[MAX_DIGITS], *end = digits + sizeof digits, *first = end;
        uint64_t rest = row[i];
        do
            *--first = (char)('0' + rest % 10);
        while ((rest /= 10) > 0);
        text_add(json_stream_item(out), first, (size_t)(end - first));
    }
}

int json_stream_close(struct json_stream *out)
{
    flush(out);
    if (!descriptor_close(out->file) && !out->error)
        out->error = errno;
    return out->error;
}
