#include "file_locks.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

bool lock_file(int fd)
{
    return fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) == 0;
}

enum lock_status lock_status_of(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_GETLK, &lock) != 0)
        return LOCK_UNKNOWN;
    return lock.l_type == F_UNLCK ? LOCK_FREE : LOCK_HELD;
}

bool mount_shares_locks(const char *mountinfo_line)
{
    static const char *const shared[] = {" - lustre ", " - gpfs ", " - nfs ", " - nfs4 ",
                                         " - ceph "};
    static const char *const local_options[] = {",localflock", ",noflock", ",nolock",
                                                ",local_lock=all", ",local_lock=posix"};
    const char *type = NULL;
    for (size_t i = 0; !type && i < sizeof shared / sizeof *shared; i++)
        type = strstr(mountinfo_line, shared[i]);
    for (size_t i = 0; type && i < sizeof local_options / sizeof *local_options; i++)
        if (strstr(type, local_options[i]))
            return false;
    return type != NULL;
}

static bool is_mount_of(const char *mountinfo_line, dev_t device)
{
    char wanted[32], found[32];
    snprintf(wanted, sizeof wanted, "%u:%u", major(device), minor(device));
    return sscanf(mountinfo_line, "%*s %*s %31s", found) == 1 && strcmp(found, wanted) == 0;
}

bool locks_span_nodes(int fd)
{
    struct stat status;
    FILE *mounts = fstat(fd, &status) == 0 ? fopen("/proc/self/mountinfo", "re") : NULL;
    if (!mounts)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, mounts) > 0)
        found = is_mount_of(line, status.st_dev);
    bool shares = found && mount_shares_locks(line);
    free(line);
    fclose(mounts);
    return shares;
}
