/* A stream whose output becomes a string. */
#ifndef MPIDBG_TOOL_STRING_STREAM_H
#define MPIDBG_TOOL_STRING_STREAM_H

#include "checked.h"

/* It must stay where it is until it is closed. */
struct string_stream {
    FILE *out;
    char *text;
    size_t size;
};

static inline FILE *string_stream_open(struct string_stream *stream)
{
    return stream->out = checked(open_memstream(&stream->text, &stream->size));
}

/* Returns the string, for free(). */
static inline char *string_stream_close(struct string_stream *stream)
{
    return checked(fclose(stream->out) == 0 ? stream->text : NULL);
}

#endif
