/* Writes the profile at each of the ways in which a process gives up its memory. */
#include "preload.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void finish(const char *cause)
{
    if (active_profiler)
        active_profiler->finish(cause);
}

/* For a call that has returned, so that the process lives on. */
static int resumed(const char *cause, int result)
{
    if (active_profiler)
        active_profiler->resume(cause);
    return result;
}

/* exit */

/* Not a flag, which a child would inherit. */
static _Atomic pid_t exiting_process;

/* This runs after the program's own exit handlers and destructors. */
__attribute__((destructor)) static void finish_at_exit(void)
{
    exiting_process = getpid();
    finish("exit");
}

static void finish_in_last_handler(int status, void *unused)
{
    (void)status, (void)unused;
    finish_at_exit();
}

/*
 * A return from main doesn't come through our exit, so two threads may both take themselves for the
 * first. One gets the destructors, and the other this handler. With atexit, the first would get
 * both.
 */
void watch_for_exit(void)
{
    on_exit(finish_in_last_handler, NULL);
    at_quick_exit(finish_at_exit);
}

/* Before glibc 2.41, a second thread in exit may find no handler left, and end the process. */
static void begin_exit(void)
{
    pid_t process = getpid();
    if (atomic_exchange(&exiting_process, process) == process)
        finish("exit");
}

#define DEFINE_EXIT(name)                                                                          \
    DEFINE_NEXT(name)                                                                              \
    void name(int status)                                                                          \
    {                                                                                              \
        begin_exit();                                                                              \
        next_##name()(status);                                                                     \
        __builtin_unreachable();                                                                   \
    }

DEFINE_EXIT(exit)
DEFINE_EXIT(quick_exit)

DEFINE_NEXT(_exit)

void _exit(int status)
{
    finish("_exit");
    next__exit()(status);
    __builtin_unreachable();
}

void _Exit(int status)
{
    _exit(status);
}

/* exec */

DEFINE_NEXT(execve)
DEFINE_NEXT(execvpe)
DEFINE_NEXT(fexecve)

int execve(const char *path, char *const argv[], char *const envp[])
{
    finish("exec");
    return resumed("exec", next_execve()(path, argv, envp));
}

int execvpe(const char *file, char *const argv[], char *const envp[])
{
    finish("exec");
    return resumed("exec", next_execvpe()(file, argv, envp));
}

int fexecve(int fd, char *const argv[], char *const envp[])
{
    finish("exec");
    return resumed("exec", next_fexecve()(fd, argv, envp));
}

/* glibc has this only from 2.34 on. */
// NOLINTNEXTLINE(readability-redundant-declaration)
int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags);
int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    finish("exec");
    return resumed("exec", (int)syscall(SYS_execveat, fd, path, argv, envp, flags));
}

int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

/* `list` holds the arguments after `first`, then NULL, and then perhaps the environment. */
static int exec_list(__typeof__(execve) *exec, const char *file, const char *first, va_list list,
                     bool has_environment)
{
    va_list counting;
    va_copy(counting, list);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(list, char *);
    return exec(file, arguments, has_environment ? va_arg(list, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, file, exec, has_environment)                                        \
    int name(const char *(file), const char *arg, ...)                                             \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, arg);                                                                       \
        int result = exec_list(exec, file, arg, list, has_environment);                            \
        va_end(list);                                                                              \
        return result;                                                                             \
    }

DEFINE_EXEC_LIST(execl, path, execve, false)
DEFINE_EXEC_LIST(execle, path, execve, true)
DEFINE_EXEC_LIST(execlp, file, execvpe, false)

/* MPI_Abort */

/*
 * One definition serves every MPI and both languages: each takes at most three integers or
 * pointers, which are passed on untouched.
 */
typedef int abort_function(uintptr_t communicator, uintptr_t code, uintptr_t fortran_error);

#define DEFINE_ABORT(name)                                                                         \
    abort_function name;                                                                           \
    int name(uintptr_t communicator, uintptr_t code, uintptr_t fortran_error)                      \
    {                                                                                              \
        abort_function *next = (abort_function *)next_symbol(#name);                               \
        finish("MPI_Abort");                                                                       \
        return resumed("MPI_Abort", next ? next(communicator, code, fortran_error) : ENOSYS);      \
    }

DEFINE_ABORT(MPI_Abort)
DEFINE_ABORT(PMPI_Abort)
DEFINE_ABORT(mpi_abort_)
DEFINE_ABORT(mpi_abort_f08_)
