/* Sentences about what went wrong: carrying one to a caller, and printing one. */
#ifndef HPCPROBES_DIAGNOSTIC_H
#define HPCPROBES_DIAGNOSTIC_H

#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

struct reason {
    char text[1024];
};

/* Control characters become '?', so a reason is one line whatever name it quotes. */
void reason_set(struct reason *reason, const char *format, ...) PRINTF_LIKE(2, 3);
void reason_vset(struct reason *reason, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* For `return FAIL(why, ...);` in a function that returns whether it succeeded. */
#define FAIL(...) (reason_set(__VA_ARGS__), false)

/* Prints "library: message" to stderr in one write, so that the lines of ranks don't mix. */
void diagnostic_print(const char *library, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
