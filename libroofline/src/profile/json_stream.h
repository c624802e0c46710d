/* Writes a long JSON file through a fixed buffer, since a process may end inside malloc. */
#ifndef ROOFLINE_JSON_STREAM_H
#define ROOFLINE_JSON_STREAM_H

#include "descriptor.h"
#include "text.h"

#include <stdint.h>

/* Only one can be open at a time. */
struct json_stream {
    struct descriptor *file;
    /* The errno of the first failure, or 0. */
    int error;
    /* The current list has an item. */
    bool needs_comma;
    struct text buffer;
};

struct json_stream json_stream_open(struct descriptor *file);

/* A text that takes up to 32 KB more, which is the longest path with every byte escaped. */
struct text *json_stream_text(struct json_stream *out);

/* Starts `, "key": [`. The caller closes it. */
void json_stream_start_list(struct json_stream *out, const char *key);

/* The text for a list's next item, after a comma if one is needed. */
struct text *json_stream_item(struct json_stream *out);

/* Adds a table's row to a flat list. */
void json_stream_add_row(struct json_stream *out, const uint64_t row[], size_t count);

/* Closes the file. Returns 0, or the errno of the first failure. */
int json_stream_close(struct json_stream *out);

#endif
