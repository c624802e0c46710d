#include "openmp.h"

#include "host_state.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct runtime {
    int (*get_level)(void);
    int (*get_thread_num)(void);
    int (*get_num_threads)(void);
    int (*get_max_threads)(void);
    void (*barrier)(void);
    void (*parallel)(void (*task)(void *), void *argument, unsigned size, unsigned flags);
    void *(*single_copy_start)(void);
    void (*single_copy_end)(void *value);
};

static struct runtime runtime;
static atomic_bool have_runtime;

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
           find_function(library, "GOMP_single_copy_start", &runtime.single_copy_start) &&
           find_function(library, "GOMP_single_copy_end", &runtime.single_copy_end);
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

static void search(bool may_load)
{
    if (have_runtime)
        return;
    /* A plug-in's runtime is loaded but not global, so it has to be asked for by name. */
    have_runtime =
        adopt(RTLD_DEFAULT) || adopt_by_name(RTLD_NOLOAD) || (may_load && adopt_by_name(0));
    dlerror();
}

void openmp_find_runtime(void)
{
    search(false);
}

static void load_runtime(void)
{
    struct host_state host;
    host_state_save(&host);
    search(true);
    host_state_restore(&host);
}

bool openmp_require_runtime(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_runtime);
    return have_runtime;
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

void openmp_parallel(void (*task)(void *), void *argument, int size)
{
    runtime.parallel(task, argument, (unsigned)size, 0);
}

void *openmp_make_once(void *(*make)(void))
{
    /* The runtime answers NULL to the chosen thread, so a NULL result has to travel in disguise. */
    static char nothing;
    void *value = runtime.single_copy_start();
    if (!value) {
        value = make();
        value = value ? value : &nothing;
        runtime.single_copy_end(value);
    }
    return value == &nothing ? NULL : value;
}
