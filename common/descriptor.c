#include "descriptor.h"

#include "file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Well above a program's first files, and below the usual limit of 1,024. */
enum { PREFERRED_LOWEST_FD = 300 };

static int duplicate_out_of_the_way(int fd)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, PREFERRED_LOWEST_FD);
    return moved >= 0 ? moved : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

bool descriptor_track(struct descriptor *descriptor, int fd)
{
    struct stat status;
    *descriptor = (struct descriptor){0};
    if (fd < 0)
        return false;
    if (fstat(fd, &status) == 0)
        *descriptor = (struct descriptor){true, fd, status.st_dev, status.st_ino};
    else
        close_keeping_errno(fd);
    return descriptor->is_held;
}

bool descriptor_adopt(struct descriptor *descriptor, int fd)
{
    int moved = -1;
    if (fd >= 0) {
        moved = duplicate_out_of_the_way(fd);
        close_keeping_errno(fd);
    }
    return descriptor_track(descriptor, moved);
}

static bool is_own_process;

void descriptors_skip_checks(void)
{
    is_own_process = true;
}

bool descriptors_need_checks(void)
{
    return !is_own_process;
}

int descriptor_fd(const struct descriptor *descriptor)
{
    if (descriptor->is_held && is_own_process)
        return descriptor->fd;
    struct statx status;
    /* Not fstat: asking for a file's times slows its next write, and makes NFS flush it. */
    if (descriptor->is_held &&
        statx(descriptor->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
        makedev(status.stx_dev_major, status.stx_dev_minor) == descriptor->device &&
        status.stx_ino == descriptor->inode)
        return descriptor->fd;
    errno = EBADF;
    return -1;
}

int descriptor_fd_or_reopen(struct descriptor *descriptor, const char *path, int flags)
{
    int fd = descriptor_fd(descriptor);
    if (fd >= 0 || !descriptor->is_held)
        return fd;
    struct descriptor again;
    if (!descriptor_adopt(&again, open(path, (flags & ~(O_CREAT | O_EXCL | O_TRUNC)) | O_CLOEXEC)))
        return -1;
    if (again.device != descriptor->device || again.inode != descriptor->inode) {
        descriptor_close(&again);
        errno = ESTALE;
        return -1;
    }
    *descriptor = again;
    return again.fd;
}

bool descriptor_close(struct descriptor *descriptor)
{
    int fd = descriptor_fd(descriptor);
    *descriptor = (struct descriptor){0};
    return fd < 0 || close(fd) == 0;
}
