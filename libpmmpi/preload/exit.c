/* A launcher may kill what is left of a job, so the command waits here for its node's monitor. */
#include "preload.h"

#include "node/cpu_time.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void (*next_exit)(int status);

/* It may run in a signal handler, or in a child of vfork. */
static void await_monitor(int status)
{
    if (getpid() != preload_settings.command)
        return;
    struct message message = {
        .kind = MESSAGE_EXIT, .exit_status = (uint8_t)status, .value = own_cpu_us()};
    protocol_request(preload_settings.monitor, &message);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    end_own_phase();
    await_monitor(status);
}

/* A handler that is set this early runs after all the program's own, and after all destructors. */
__attribute__((constructor)) static void start(void)
{
    int error = errno;
    next_exit = dlsym(RTLD_NEXT, "_exit");
    preload_settings_read();
    if (preload_settings.monitor[0])
        on_exit(at_exit, NULL);
    errno = error;
}

/* Shells end this way. */
void _exit(int status)
{
    await_monitor(status);
    if (next_exit)
        next_exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

void _Exit(int status)
{
    _exit(status);
}
