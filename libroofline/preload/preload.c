/* Starts the profiler in a program that knows nothing of it, and shows it each new thread. */
#include "preload.h"

#include "calls.h"
#include "helpers.h"
#include "setting.h"
#include "variables.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

const struct profiler *_Atomic active_profiler;
const struct region_calls *roofline_private_preloaded_calls;

DEFINE_NEXT(pthread_create)
DEFINE_NEXT(thrd_create)
DEFINE_NEXT(dlclose)

/* A script goes by its interpreter's name. */
static bool is_helper(void)
{
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) <= 0)
        return false;
    const char *name = basename(path), *command = setting_text(PROFILE_COMMAND_VARIABLE);
    /* A user's own program may well be called "sort". */
    bool is_systems = strncmp(path, "/usr/bin/", 9) == 0 || strncmp(path, "/bin/", 5) == 0;
    /* No launcher links MPI itself. */
    return (is_launcher(path) && !dlsym(RTLD_DEFAULT, "MPI_Init")) ||
           (is_systems && is_utility(name) && !(command && strcmp(command, name) == 0));
}

static const struct profiler *choose_profiler(void)
{
    if (!setting_text(PROFILE_FOLDER_VARIABLE))
        return NULL;
    bool is_left_alone = is_helper();
    bool is_marked = dlsym(RTLD_DEFAULT, "roofline_sampling_init");
    const struct profiler *linked = dlsym(RTLD_DEFAULT, PROFILER_SYMBOL);
    dlerror();
    if (is_left_alone || (is_marked && setting_text(PROFILE_SKIP_MARKED_VARIABLE)))
        return NULL;
    const struct profiler *own = &roofline_private_profiler;
    return linked && strcmp(linked->version, own->version) == 0 ? linked : own;
}

/* Runs before the first thread is created, which another library's constructor may do. */
__attribute__((constructor)) static void start_once(void)
{
    static atomic_flag has_run;
    if (atomic_flag_test_and_set(&has_run))
        return;
    int host_errno = errno;
    const struct profiler *profiler = choose_profiler();
    if (profiler) {
        watch_for_exit();
        profiler->start(setting_text(PROFILE_FOLDER_VARIABLE),
                        !setting_text(PROFILE_TIMES_VARIABLE), next_pthread_create());
        active_profiler = profiler;
        keep_ticks_off_small_stacks();
    }
    if (profiler == &roofline_private_profiler)
        roofline_private_preloaded_calls = &own_region_calls;
    errno = host_errno;
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    start_once();
    thread_creator *create =
        active_profiler ? active_profiler->create_thread : next_pthread_create();
    return create(newthread, attr, start_routine, arg);
}

struct c11_start {
    thrd_start_t routine;
    void *argument;
};

static void *run_c11_thread(void *allocated)
{
    struct c11_start start = *(struct c11_start *)allocated;
    free(allocated);
    /* glibc's thrd_join takes the result back out of the pointer. */
    return (void *)(intptr_t)start.routine(start.argument); // NOLINT(performance-no-int-to-ptr)
}

/* glibc's own doesn't call pthread_create by name. */
int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    start_once();
    if (!active_profiler)
        return next_thrd_create()(thr, func, arg);
    struct c11_start *start = malloc(sizeof *start);
    if (!start)
        return thrd_nomem;
    *start = (struct c11_start){func, arg};
    if (active_profiler->create_thread(thr, NULL, run_c11_thread, start) == 0)
        return thrd_success;
    free(start);
    return thrd_error;
}

int dlclose(void *handle)
{
    return active_profiler ? active_profiler->unload(handle, next_dlclose())
                           : next_dlclose()(handle);
}
