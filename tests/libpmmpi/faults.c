#undef _FORTIFY_SOURCE
#include "faults.h"

#include "next_symbol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct faults faults;
int log_writes;
static int notes = -1;

void open_notes(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "notes.%d", rank);
    /* Truncating it would make ext4 write it to disk. */
    unlinkat(AT_FDCWD, name, 0);
    notes = open(name, O_WRONLY | O_CREAT, 0666);
}

void take_note(const char *key, long value)
{
    dprintf(notes, "%s %ld\n", key, value);
}

bool path_holds(int fd, const char *text)
{
    char name[64], path[PATH_MAX] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    return readlink(name, path, sizeof path - 1) > 0 && strstr(path, text);
}

static bool is_time_to_die(void)
{
    return faults.changes_until_kill > 0 && --faults.changes_until_kill == 0;
}

static void before_change(void)
{
    if (is_time_to_die())
        raise(SIGKILL);
}

/* An offset of -1 is the file's position. */
static ssize_t write_at(int fd, const void *data, size_t size, off_t offset)
{
    struct stat status;
    if (faults.full_for && path_holds(fd, faults.full_for)) {
        errno = ENOSPC;
        return -1;
    }
    bool dies = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && is_time_to_die();
    ssize_t written =
        syscall(offset < 0 ? SYS_write : SYS_pwrite64, fd, data, dies ? size / 2 : size, offset);
    if (dies)
        raise(SIGKILL);
    return written;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

ssize_t write(int fd, const void *data, size_t size)
{
    return write_at(fd, data, size, -1);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return write_at(fd, data, size, offset);
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    if (faults.unsettled_reads > 0 && path_holds(fd, "freshness"))
        return snprintf(data, size, "%d\n", 1000 + faults.unsettled_reads--);
    const char *watched = faults.watched;
    ssize_t length = syscall(SYS_pread64, fd, data, size, offset);
    if (watched && path_holds(fd, watched))
        faults.watched_reads++;
    return length;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = va_arg(arguments, int);
    va_end(arguments);
    if (faults.hidden && strstr(path, faults.hidden)) {
        errno = ENOENT;
        return -1;
    }
    if (faults.cpu_times && strcmp(path, "/proc/stat") == 0)
        path = faults.cpu_times;
    return openat(AT_FDCWD, path, flags, mode);
}

int rename(const char *from, const char *to)
{
    before_change();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    before_change();
    return unlinkat(AT_FDCWD, path, 0);
}

int link(const char *from, const char *to)
{
    before_change();
    errno = EPERM;
    return faults.no_links ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

/* No test cuts the power, so none has to wait for the disk. */
int fsync(int fd)
{
    (void)fd;
    before_change();
    return 0;
}

int fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (faults.no_locks && (command == F_SETLK || command == F_SETLKW || command == F_GETLK)) {
        errno = ENOSYS;
        return -1;
    }
    return (int)syscall(SYS_fcntl, fd, command, argument);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += clock == CLOCK_MONOTONIC ? faults.skipped_seconds : 0;
    return result;
}

/* MPICH spins on this while it waits, which keeps other ranks off a busy machine's cores. */
unsigned ucp_worker_progress(void *worker);
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*next)(void *);
    if (!next)
        next = next_symbol(__func__);
    unsigned events = next(worker);
    if (events == 0)
        sched_yield();
    return events;
}

int MPI_Get_library_version(char *version, int *length)
{
    if (!faults.library_version)
        return PMPI_Get_library_version(version, length);
    *length = sprintf(version, "%s", faults.library_version);
    return MPI_SUCCESS;
}

int MPI_File_write_ordered(MPI_File file, const void *data, int count, MPI_Datatype type,
                           MPI_Status *status)
{
    log_writes++;
    faults.skipped_seconds += faults.merge_seconds;
    take_note("write_ordered", count);
    return PMPI_File_write_ordered(file, data, count, type, status);
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void *data, int count,
                          MPI_Datatype type, MPI_Status *status)
{
    log_writes++;
    take_note("write_at_all", count);
    return PMPI_File_write_at_all(file, offset, data, count, type, status);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
