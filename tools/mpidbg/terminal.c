#include "terminal.h"

#include "answers/escape.h"
#include "answers/string_stream.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <unistd.h>

/* `why` takes a little over a second, and needs no progress line for that. */
enum { FIRST_TICK = 6, TICKS_PER_SECOND = 4 };

#define ERASE_LINE "\r\033[K"

static struct {
    pthread_mutex_t lock;
    const char *activity;
    size_t done, total;
    bool is_shown;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A thread draws the line, since one step, such as the search of a heap, may take long. */
static void *draw_progress(void *unused)
{
    for (unsigned tick = 1;; tick++) {
        usleep(1000000 / TICKS_PER_SECOND);
        pthread_mutex_lock(&progress.lock);
        if (progress.activity && tick >= FIRST_TICK) {
            fprintf(stderr, ERASE_LINE "mpidbg: %s", progress.activity);
            if (progress.total > 0)
                fprintf(stderr, ", %zu of %zu", progress.done, progress.total);
            fprintf(stderr, " (%u s)", tick / TICKS_PER_SECOND);
            progress.is_shown = true;
        }
        pthread_mutex_unlock(&progress.lock);
    }
    return unused;
}

void progress_start(void)
{
    pthread_t thread;
    if (isatty(STDERR_FILENO) && pthread_create(&thread, NULL, draw_progress, NULL) == 0)
        pthread_detach(thread);
}

void progress_step(const char *activity, size_t done, size_t total)
{
    pthread_mutex_lock(&progress.lock);
    progress.activity = activity;
    progress.done = done;
    progress.total = total;
    pthread_mutex_unlock(&progress.lock);
}

void progress_clear(void)
{
    pthread_mutex_lock(&progress.lock);
    if (progress.is_shown)
        fputs(ERASE_LINE, stderr);
    progress.is_shown = false;
    progress.activity = NULL;
    pthread_mutex_unlock(&progress.lock);
}

void complain(const char *format, ...)
{
    struct string_stream message;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(string_stream_open(&message), format, arguments);
    va_end(arguments);
    progress_clear();
    fflush(stdout);
    fputs("mpidbg: ", stderr);
    print_for_terminal(stderr, string_stream_close(&message));
    fputc('\n', stderr);
    free(message.text);
}
