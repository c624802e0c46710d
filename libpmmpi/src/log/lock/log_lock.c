#include "log_lock.h"

#include "file_io.h"
#include "file_locks.h"
#include "log/log_files.h"
#include "owner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *owner_path(struct path *path, const char *log, uint64_t mutex_of, int number)
{
    return mutex_of ? log_file(path, log, ".d/mutex.%016" PRIx64 ".%d", mutex_of, number)
                    : log_file(path, log, ".d/owner.%d", number);
}

static int open_owner(const char *path)
{
    return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* LOG_LOCK_TAKEN if this owner is not in the way. */
static enum log_lock_result judge(int fd, const struct owner *self, const char *log,
                                  struct reason *why_not)
{
    struct owner owner;
    if (!owner_read(fd, &owner)) {
        reason_set(why_not, "%s is held by an unknown job (if it has ended, remove %s.d/owner.*)",
                   log, log);
        return LOG_LOCK_BUSY;
    }
    if ((self->run[0] && strcmp(owner.run, self->run) == 0) || owner_is_dead(&owner, fd, self))
        return LOG_LOCK_TAKEN;
    reason_set(why_not, "%s is held by process %s on %s (if that has ended, remove %s.d/owner.*)",
               log, owner.pid, owner.host, log);
    return owner_is_closing(&owner, self) ? LOG_LOCK_CLOSING : LOG_LOCK_BUSY;
}

static bool is_still_at(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_ino == named.st_ino;
}

/*
 * Takes the first free number. *first is left open on the first owner that was passed over. On
 * LOG_LOCK_FAILED errno is set, and `path` is the file at fault.
 */
static enum log_lock_result take_first_free(struct log_lock *lock, const char *log,
                                            const struct owner *self, int *first, struct path *path,
                                            struct reason *why_not)
{
    for (int fd; (fd = open_owner(owner_path(path, log, lock->mutex_of, lock->number))) >= 0;
         lock->number++) {
        enum log_lock_result result = judge(fd, self, log, why_not);
        if (*first < 0)
            *first = fd;
        else
            close(fd);
        if (result != LOG_LOCK_TAKEN)
            return result;
    }
    bool sync = !lock->mutex_of && !lock->run;
    bool made = errno == ENOENT && owner_publish(&lock->file, log, path->text, self, sync);
    return made ? LOG_LOCK_TAKEN : LOG_LOCK_FAILED;
}

static enum log_lock_result try_once(struct log_lock *lock, const char *log,
                                     const struct owner *self, struct path *path,
                                     struct reason *why_not)
{
    struct path first_path;
    int first = -1;
    owner_path(&first_path, log, lock->mutex_of, lock->number);
    enum log_lock_result result = take_first_free(lock, log, self, &first, path, why_not);
    if (first < 0)
        return result;
    /* An owner that let go and then ended looks dead, but its number is free for a newcomer. */
    if (result == LOG_LOCK_TAKEN && !is_still_at(first, first_path.text)) {
        unlink(path->text);
        descriptor_close(&lock->file);
        errno = EEXIST;
        result = LOG_LOCK_FAILED;
    }
    close_keeping_errno(first);
    return result;
}

enum log_lock_result log_lock_take(struct log_lock *lock, const char *log, struct reason *why_not)
{
    /* Each lost race means that another process has just locked the log or let go of it. */
    enum { MAX_LOST_RACES = 100 };
    struct path path;
    struct owner self;
    owner_describe_self(&self, lock->run, lock->command);
    int first_number = lock->number;
    for (int race = 0; race < MAX_LOST_RACES; race++) {
        if (!log_make_folder(log, ".d", why_not))
            return LOG_LOCK_FAILED;
        enum log_lock_result result = try_once(lock, log, &self, &path, why_not);
        if (result == LOG_LOCK_TAKEN)
            return result;
        lock->number = first_number;
        if (result != LOG_LOCK_FAILED)
            return result;
        if (errno != EEXIST && errno != ENOENT)
            break;
    }
    reason_set(why_not, "can't write %s: %s", path.text, strerror(errno));
    rmdir(log_file(&path, log, ".d"));
    return LOG_LOCK_FAILED;
}

void log_lock_sync(const struct log_lock *lock)
{
    fsync(descriptor_fd(&lock->file));
}

void log_lock_renew(struct log_lock *lock, const char *log)
{
    struct path path;
    owner_path(&path, log, lock->mutex_of, lock->number);
    if (descriptor_fd(&lock->file) < 0)
        lock_file(descriptor_fd_or_reopen(&lock->file, path.text, O_RDWR | O_NOFOLLOW));
}

void log_lock_release(struct log_lock *lock, const char *log)
{
    struct path path;
    struct reason unused;
    /* Not if a link has taken the folder's place. */
    int count = log_make_folder(log, ".d", &unused) ? lock->number + 1 : 0;
    /* Ours last, or a newcomer could take its number while a lower one is about to fall free. */
    for (int number = 0; number < count; number++)
        unlink(owner_path(&path, log, lock->mutex_of, number));
    descriptor_close(&lock->file);
    rmdir(log_file(&path, log, ".d"));
}

static bool is_gone(const char *path)
{
    int fd = open_owner(path);
    if (fd < 0)
        return errno == ENOENT;
    struct owner self, owner;
    owner_describe_self(&self, 0, 0);
    bool is_dead =
        owner_read(fd, &owner) && owner_is_dead(&owner, fd, &self) && is_still_at(fd, path);
    close(fd);
    return is_dead;
}

bool log_owner_is_gone(const char *log, int number)
{
    struct path path;
    return is_gone(owner_path(&path, log, 0, number));
}

/* A draft may be empty, so it is judged by its name: draft.HOST.PID. */
static void remove_dead_draft(const char *path, void *unused)
{
    (void)unused;
    struct owner self;
    struct path ours;
    owner_describe_self(&self, 0, 0);
    const char *name = strrchr(path, '/') + 1, *pid = strrchr(name, '.') + 1;
    log_file(&ours, "draft", ".%.64s.%s", self.host, pid);
    if (strcmp(name, ours.text) == 0 && kill((pid_t)strtol(pid, NULL, 10), 0) != 0 &&
        errno == ESRCH)
        unlink(path);
}

static void remove_dead_mutex(const char *path, void *spared)
{
    if (!strstr(strrchr(path, '/'), spared) && access(path, F_OK) == 0 && is_gone(path))
        unlink(path);
}

void log_lock_sweep(const char *log, uint64_t held_mutex)
{
    char spared[32];
    snprintf(spared, sizeof spared, "%016" PRIx64, held_mutex);
    log_folder_each(log, "draft.*.[1-9]*", remove_dead_draft, NULL);
    log_folder_each(log, "mutex.*", remove_dead_mutex, spared);
}
