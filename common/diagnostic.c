#include "diagnostic.h"

#include "file_io.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

void reason_vset(struct reason *reason, const char *format, va_list arguments)
{
    /* A copy, because an argument may be the reason's own text. */
    struct reason made;
    vsnprintf(made.text, sizeof made.text, format, arguments);
    for (char *c = made.text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    *reason = made;
}

void reason_set(struct reason *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    reason_vset(reason, format, arguments);
    va_end(arguments);
}

void diagnostic_print(const char *library, const char *format, ...)
{
    struct reason message;
    va_list arguments;
    va_start(arguments, format);
    reason_vset(&message, format, arguments);
    va_end(arguments);

    char line[sizeof message.text + 64];
    snprintf(line, sizeof line, "%.32s: %s\n", library, message.text);
    write_fully(STDERR_FILENO, line, strlen(line), AT_FILE_POSITION);
}
