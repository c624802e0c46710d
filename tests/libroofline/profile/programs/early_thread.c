/* A library that starts a thread as it loads, before the profiler's own constructor has run. */
#include "work.h"

#include <pthread.h>

DEFINE_WORK(early)

static void *run(void *unused)
{
    early(1000);
    return unused;
}

__attribute__((constructor)) static void start_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_join(thread, NULL);
}
