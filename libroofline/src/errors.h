/* Tells the user what failed, and remembers it for roofline_sampling_last_error(). */
#ifndef ROOFLINE_ERRORS_H
#define ROOFLINE_ERRORS_H

#include "diagnostic.h"

#define LIBRARY_NAME "roofline"

void error_report(const char *format, ...) PRINTF_LIKE(1, 2);

/* For what may recur in every region: each place that uses this prints only its first message. */
#define ERROR_REPORT_ONCE(...)                                                                     \
    do {                                                                                           \
        static bool printed;                                                                       \
        error_report_once(&printed, __VA_ARGS__);                                                  \
    } while (0)
void error_report_once(bool *printed, const char *format, ...) PRINTF_LIKE(2, 3);

const char *error_last(void);
void error_clear(void);

/* A forked child must not inherit the lock from a thread that it lacks. */
void error_reset_after_fork(void);

#endif
