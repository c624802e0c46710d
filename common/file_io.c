#include "file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static const int write_signals[] = {SIGPIPE, SIGXFSZ};
enum { WRITE_SIGNAL_COUNT = sizeof write_signals / sizeof *write_signals };

void write_signals_hold(sigset_t *saved)
{
    sigset_t held;
    sigemptyset(&held);
    for (int i = 0; i < WRITE_SIGNAL_COUNT; i++)
        sigaddset(&held, write_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, saved);
}

static void discard_pending(int signal_number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    sigtimedwait(&one, NULL, &(struct timespec){0});
}

void write_signals_release(const sigset_t *saved, bool a_write_failed)
{
    int error = errno;
    sigset_t ours;
    sigemptyset(&ours);
    for (int i = 0; i < WRITE_SIGNAL_COUNT; i++) {
        /* One that the host had blocked may have been pending, and is the host's to take. */
        if (sigismember(saved, write_signals[i]))
            continue;
        if (a_write_failed)
            discard_pending(write_signals[i]);
        sigaddset(&ours, write_signals[i]);
    }
    /* Not SIG_SETMASK, as roofline-record's preload library takes the tick out of a full mask. */
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
    errno = error;
}

/* Launchers hand out non-blocking pipes as stdout. */
static bool can_write_again(int fd)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1) >= 0 || errno == EINTR;
}

size_t write_fully(int fd, const void *data, size_t size, off_t offset)
{
    sigset_t saved;
    write_signals_hold(&saved);
    size_t done = 0;
    while (done < size) {
        const char *rest = (const char *)data + done;
        ssize_t count = offset == AT_FILE_POSITION
                            ? write(fd, rest, size - done)
                            : pwrite(fd, rest, size - done, offset + (off_t)done);
        if (count == 0)
            errno = EIO;
        if (count > 0)
            done += (size_t)count;
        else if (!can_write_again(fd))
            break;
    }
    write_signals_release(&saved, done < size);
    return done;
}

bool read_fully(int fd, void *data, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, (char *)data + done, size - done, offset + (off_t)done);
        if (count == 0)
            errno = ENODATA;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void close_keeping_errno(int fd)
{
    int error = errno;
    close(fd);
    errno = error;
}

bool append_to_file(const char *path, const void *data, size_t size, bool start_afresh)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(path, flags | (start_afresh ? O_TRUNC : 0), 0666);
    if (fd < 0)
        return false;
    bool written = write_fully(fd, data, size, AT_FILE_POSITION) == size;
    close_keeping_errno(fd);
    return written;
}

bool read_short_file(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    ssize_t count = read(fd, text, size - 1);
    close_keeping_errno(fd);
    text[count > 0 ? count : 0] = '\0';
    return count >= 0;
}
