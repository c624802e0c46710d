#include "errors.h"

#include "cancellation.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct reason last;

PRINTF_LIKE(2, 0) static void report(bool *printed, const char *format, va_list arguments)
{
    int cancel_state = cancellation_hold();
    pthread_mutex_lock(&lock);
    reason_vset(&last, format, arguments);
    if (!*printed)
        diagnostic_print(LIBRARY_NAME, "%s", last.text);
    *printed = true;
    pthread_mutex_unlock(&lock);
    cancellation_restore(cancel_state);
}

void error_report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(&(bool){false}, format, arguments);
    va_end(arguments);
}

void error_report_once(bool *printed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(printed, format, arguments);
    va_end(arguments);
}

const char *error_last(void)
{
    static _Thread_local struct reason copy;
    pthread_mutex_lock(&lock);
    copy = last;
    pthread_mutex_unlock(&lock);
    return copy.text[0] ? copy.text : NULL;
}

void error_clear(void)
{
    pthread_mutex_lock(&lock);
    last.text[0] = '\0';
    pthread_mutex_unlock(&lock);
}

void error_reset_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
}
