/* pm_mpi_phase, and the end of a phase with its process. */
#include "preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

static struct client phases = CLIENT_INITIALIZER;

/* Kept here, since getpid() would be the only system call of most changes of phase. */
static pid_t self;
/* The process that has a phase open, or 0. A child of fork doesn't end its parent's. */
static _Atomic pid_t phase_owner;

/* A child of fork has phases of its own, so it needs its own connection. */
static void begin_process(void)
{
    int error = errno;
    self = getpid();
    client_disconnect(&phases);
    errno = error;
}

__attribute__((constructor)) static void start(void)
{
    begin_process();
    pthread_atfork(NULL, NULL, begin_process);
}

bool phases_are_wanted(void)
{
    return !phases.is_ignored;
}

void pm_mpi_preload_phase(const char *name)
{
    phase_owner = name && *name ? self : 0;
    client_send(&phases, MESSAGE_PHASE, 0, name);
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
