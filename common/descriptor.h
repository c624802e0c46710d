/*
 * A descriptor that we keep open inside someone else's program. The program may close all
 * descriptors and reuse their numbers, so ours is checked before each use.
 */
#ifndef HPCPROBES_DESCRIPTOR_H
#define HPCPROBES_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

/* Starts as {0}, which holds no file. */
struct descriptor {
    bool is_held;
    int fd;
    dev_t device;
    ino_t inode;
};

/*
 * Takes over `fd`, and moves it above the numbers that programs use, so that it never stands in for
 * a closed stdout. The move would drop a lock on the file: lock it afterwards. False with errno set
 * on failure, and with errno kept if `fd` is negative.
 */
bool descriptor_adopt(struct descriptor *descriptor, int fd);

/* Like descriptor_adopt, but `fd` keeps its number. */
bool descriptor_track(struct descriptor *descriptor, int fd);

/* For a process that runs only our code. */
void descriptors_skip_checks(void);
bool descriptors_need_checks(void);

/* The number to use, or -1 with errno set to EBADF if it is no longer ours. */
int descriptor_fd(const struct descriptor *descriptor);

/*
 * Like descriptor_fd, but opens `path` again if the program has closed it. The file's position and
 * locks are then gone. -1 with errno set to ESTALE if `path` now names another file.
 */
int descriptor_fd_or_reopen(struct descriptor *descriptor, const char *path, int flags);

/* Closes it if it is still ours. False with errno set if close() reports a lost write. */
bool descriptor_close(struct descriptor *descriptor);

#endif
