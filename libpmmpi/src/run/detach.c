#include "detach.h"

#include "descriptor.h"
#include "file_io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A launcher takes a rank's descriptor that is still open for a rank that is still running. */
static void close_all_but(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != kept && fd != dirfd(folder))
            close(fd);
    }
    if (folder)
        closedir(folder);
}

/* Returns the new number of `fd`. Stderr stays, so a launcher or a pipe waits for this process. */
static int keep_only(int fd)
{
    int kept = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    close_all_but(kept);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    /* A descriptor that pmmpi-run opened may stand in for a closed stderr. */
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        close(STDERR_FILENO);
    int null;
    do
        null = open("/dev/null", O_RDWR);
    while (null >= 0 && null <= STDERR_FILENO);
    if (null >= 0)
        close(null);
    return kept;
}

static void leave_the_rank(const char *name)
{
    descriptors_skip_checks();
    setsid();
    prctl(PR_SET_NAME, name);
    /* A time limit warns with a signal, and the job may run on for long after it. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* Or every sample would interrupt the rank whose core it inherited. */
    cpu_set_t cpus;
    memset(&cpus, 0xff, sizeof cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
}

/* A SIGCHLD that the rank has blocked would stay pending into its program. */
static void reap(pid_t child, const sigset_t *pending_before, int *status)
{
    sigset_t child_signal;
    TEMP_FAILURE_RETRY(waitpid(child, status, 0));
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    if (!sigismember(pending_before, SIGCHLD))
        sigtimedwait(&child_signal, NULL, &(struct timespec){0});
}

bool detach(const char *name, int fd, void (*body)(int fd, void *context), void *context)
{
    sigset_t pending;
    sigpending(&pending);
    pid_t child = fork();
    if (child < 0)
        return false;
    if (child == 0) {
        leave_the_rank(name);
        pid_t grandchild = fork();
        if (grandchild == 0)
            body(keep_only(fd), context);
        _exit(grandchild < 0 ? errno : 0);
    }
    int status = 0;
    reap(child, &pending, &status);
    errno = WEXITSTATUS(status);
    return errno == 0;
}
