/* Steps and phases: MPI_Pcontrol and pm_mpi_phase. */
#include "preload.h"

#include "next_symbol.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_IPM_DEPTH = 32, PCONTROL_WORDS = 4 };

/* One for each kind, since the monitor may take one rank's steps and another's phases. */
static struct client steps = {.lock = PTHREAD_MUTEX_INITIALIZER};
static struct client phases = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The process that has a phase open, or 0. A child of fork doesn't end its parent's. */
static _Atomic pid_t phase_owner;

void pm_mpi_preload_phase(const char *name)
{
    if (phases.is_ignored)
        return;
    pid_t self = getpid();
    phase_owner = name && *name ? self : 0;
    client_send_phase(&phases, self, name);
}

void end_own_phase(void)
{
    if (phase_owner == getpid())
        pm_mpi_preload_phase(NULL);
}

/* libpmmpi's goes first where it is linked, since the program may be writing its own log. */
void pm_mpi_phase(const char *name)
{
    static void (*_Atomic next)(const char *name);
    if (!next) {
        int error = errno;
        void (*found)(const char *) = dlsym(RTLD_NEXT, "pm_mpi_phase");
        next = found ? found : pm_mpi_preload_phase;
        dlerror();
        errno = error;
    }
    void (*call)(const char *) = next;
    call(name);
}

/*
 * A call may have no name, and then passes whatever was in a register. So the kernel makes the
 * copy, a page at a time, and only printable text counts.
 */
static bool copy_ipm_name(char name[PHASE_NAME_SIZE], const char *address)
{
    enum { SMALLEST_PAGE = 4096 };
    char text[PHASE_NAME_SIZE + 1] = "";
    size_t first = SMALLEST_PAGE - (uintptr_t)address % SMALLEST_PAGE;
    first = first < PHASE_NAME_SIZE ? first : PHASE_NAME_SIZE;
    if (!address)
        return false;
    struct iovec pieces[] = {{(void *)address, first},
                             {(void *)(address + first), PHASE_NAME_SIZE - first}};
    ssize_t size =
        process_vm_readv(getpid(), &(struct iovec){text, PHASE_NAME_SIZE}, 1, pieces, 2, 0);
    /* Some containers forbid that call. The program is then trusted, as IPM trusts it. */
    phase_name_copy(name, size < 0 && errno != EFAULT ? address : text);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (*c < ' ' || *c > 0xf4)
            return false;
    return name[0] != '\0';
}

/* IPM's regions nest, and a phase is the innermost of them. */
static void change_ipm_region(int level, const char *address)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char regions[MAX_IPM_DEPTH][PHASE_NAME_SIZE];
    static int depth;
    char name[PHASE_NAME_SIZE];
    if (phases.is_ignored || (level == 1 && !copy_ipm_name(name, address)))
        return;
    pthread_mutex_lock(&lock);
    if (level == 1 && depth < MAX_IPM_DEPTH)
        memcpy(regions[depth], name, sizeof name);
    depth = depth + level > 0 ? depth + level : 0;
    if (depth <= MAX_IPM_DEPTH)
        pm_mpi_preload_phase(depth > 0 ? regions[depth - 1] : NULL);
    pthread_mutex_unlock(&lock);
}

/* Under --ipm, level 0 is IPM's too: it names an event, which takes no time. */
static void mark(int level, const char *name)
{
    int error = errno;
    if (set_step_in_library)
        set_step_in_library(level);
    else if (!preload_settings.reads_ipm || level < -1 || level > 1)
        client_send(&steps, MESSAGE_STEP, level, NULL);
    else if (level != 0)
        change_ipm_region(level, name);
    errno = error;
}

/* C can't pass on arguments of unknown kinds. Profilers take a name, or a few words at most. */
static int pcontrol(const char *name, void *_Atomic *found, int level, va_list arguments)
{
    /* MPI_Pcontrol may lead to PMPI_Pcontrol, through a profiler or within MPI. */
    static _Thread_local bool is_under_way;
    void *words[PCONTROL_WORDS];
    for (size_t i = 0; i < PCONTROL_WORDS; i++)
        words[i] = va_arg(arguments, void *);
    bool is_outermost = !is_under_way;
    if (is_outermost)
        mark(level, words[0]);
    if (!*found)
        *found = next_symbol(name);
    __typeof__(MPI_Pcontrol) *next = *found;
    is_under_way = true;
    int result = next ? next(level, words[0], words[1], words[2], words[3]) : MPI_SUCCESS;
    is_under_way = !is_outermost;
    return result;
}

int MPI_Pcontrol(int level, ...)
{
    static void *_Atomic next;
    va_list arguments;
    va_start(arguments, level);
    int result = pcontrol(__func__, &next, level, arguments);
    va_end(arguments);
    return result;
}

int PMPI_Pcontrol(int level, ...)
{
    static void *_Atomic next;
    va_list arguments;
    va_start(arguments, level);
    int result = pcontrol(__func__, &next, level, arguments);
    va_end(arguments);
    return result;
}
