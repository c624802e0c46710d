#include "openmp.h"

#include "errors.h"
#include "host_state.h"
#include "run.h"
#include "sampler/ticker.h"
#include "threads_in_process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

struct runtime {
    int (*get_level)(void);
    int (*get_thread_num)(void);
    int (*get_num_threads)(void);
    int (*get_max_threads)(void);
    void (*barrier)(void);
    void (*parallel)(void (*task)(void *), void *argument, unsigned size, unsigned flags);
    void (*taskwait)(void);
};

static struct runtime runtime;
static atomic_bool have_runtime;
/* The program brought none, so the runtime's threads are ours. */
static bool runtime_is_ours;
static atomic_bool forking_with_threads;
static bool team_was_lost_in_fork;
/* Held by one team at a time, and only while all of its threads are in openmp_on_shared(). */
static pthread_mutex_t handover_lock = PTHREAD_MUTEX_INITIALIZER;

static bool find_function(void *library, const char *name, void *function_pointer)
{
    void *address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

static bool adopt(void *library)
{
    return find_function(library, "omp_get_level", &runtime.get_level) &&
           find_function(library, "omp_get_thread_num", &runtime.get_thread_num) &&
           find_function(library, "omp_get_num_threads", &runtime.get_num_threads) &&
           find_function(library, "omp_get_max_threads", &runtime.get_max_threads) &&
           find_function(library, "GOMP_barrier", &runtime.barrier) &&
           find_function(library, "GOMP_parallel", &runtime.parallel) &&
           find_function(library, "GOMP_taskwait", &runtime.taskwait);
}

static bool adopt_by_name(int load_flags)
{
    static const char *const names[] = {"libgomp.so.1", "libomp.so.5", "libomp.so", "libiomp5.so"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *library = dlopen(names[i], RTLD_LAZY | load_flags);
        if (library && adopt(library))
            return true;
    }
    return false;
}

void openmp_find_runtime(void)
{
    /* A plug-in's runtime is loaded but not global, so it has to be asked for by name. */
    if (!have_runtime)
        have_runtime = adopt(RTLD_DEFAULT) || adopt_by_name(RTLD_NOLOAD);
    dlerror();
}

static void load_runtime(void)
{
    struct host_state host;
    host_state_save(&host);
    openmp_find_runtime();
    if (!have_runtime) {
        /* Under OMP_PROC_BIND, libgomp pins the thread that loads it. */
        cpu_set_t binding[64];
        bool knows_binding = sched_getaffinity(0, sizeof binding, binding) == 0;
        runtime_is_ours = adopt_by_name(0);
        have_runtime = runtime_is_ours;
        if (knows_binding)
            sched_setaffinity(0, sizeof binding, binding);
        dlerror();
    }
    host_state_restore(&host);
}

bool openmp_can_start_team(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (team_was_lost_in_fork) {
        if (have_runtime || run_may_load_openmp())
            ERROR_REPORT_ONCE("an OpenMP team does not survive fork, so forced regions in this "
                              "child cover one thread");
        return false;
    }
    /* Python may import a module that brings a runtime at any time. */
    if (run_may_load_openmp())
        pthread_once(&once, load_runtime);
    else
        openmp_find_runtime();
    return have_runtime;
}

void openmp_before_fork(void)
{
    forking_with_threads = process_thread_count() != 1;
}

void openmp_after_fork_in_child(void)
{
    team_was_lost_in_fork |= forking_with_threads;
    pthread_mutex_init(&handover_lock, NULL);
}

int openmp_level(void)
{
    return have_runtime ? runtime.get_level() : 0;
}

int openmp_thread_number(void)
{
    return runtime.get_thread_num();
}

int openmp_team_size(void)
{
    return runtime.get_num_threads();
}

int openmp_max_team_size(void)
{
    return runtime.get_max_threads();
}

void openmp_barrier(void)
{
    runtime.barrier();
}

void openmp_wait_for_tasks(void)
{
    runtime.taskwait();
}

void openmp_parallel(void (*task)(void *), void *argument, int size)
{
    /* Threads that the program never asked for must not take its signals. They inherit this. */
    sigset_t all, hosts;
    sigfillset(&all);
    if (run_samples_time())
        sigdelset(&all, TICK_SIGNAL);
    bool hides_signals = runtime_is_ours && pthread_sigmask(SIG_SETMASK, &all, &hosts) == 0;
    runtime.parallel(task, argument, (unsigned)size, 0);
    if (hides_signals)
        pthread_sigmask(SIG_SETMASK, &hosts, NULL);
}

void openmp_on_shared(void (*task)(void *shared, void *own), void *shared, void *own)
{
    static void *_Atomic handed_over;
    bool is_first = runtime.get_thread_num() == 0;
    runtime.barrier();
    if (is_first) {
        pthread_mutex_lock(&handover_lock);
        handed_over = shared;
    }
    runtime.barrier();
    task(handed_over, own);
    runtime.barrier();
    if (is_first)
        pthread_mutex_unlock(&handover_lock);
}
