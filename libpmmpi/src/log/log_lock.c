#include "log_lock.h"

#include "file_io.h"
#include "file_locks.h"
#include "log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define UNKNOWN "?"

/* Words, as they stand in an owner file. */
struct owner {
    char host[72];
    char boot[72];
    char pid_namespace[72];
    char pid[72];
    /* The process's start time, which tells it from a later one with its id. */
    char born[72];
    /* Who can see its lock on the file: "none", "node" or "cluster". */
    char lock[72];
};

#define OWNER_LINES(word)                                                                          \
    "pmmpi-owner 1\nhost " word "\nboot " word "\npid_namespace " word "\npid " word               \
    "\nborn " word "\nlock " word "\n"

static bool same(const char *first, const char *second)
{
    return strcmp(first, second) == 0 && strcmp(first, UNKNOWN) != 0;
}

/* False if /proc doesn't show the process. */
static bool read_process(const char *pid, char *state, char born[72])
{
    char path[96], stat[1024];
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    const char *after_name = read_short_file(path, stat, sizeof stat) ? strrchr(stat, ')') : NULL;
    return after_name && sscanf(after_name,
                                ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                                "%*s %*s %*s %71s",
                                state, born) == 2;
}

static void describe_self(struct owner *self)
{
    *self = (struct owner){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, "none"};
    struct utsname host;
    if (uname(&host) == 0)
        sscanf(host.nodename, "%71s", self->host);
    char text[72], state;
    if (read_short_file("/proc/sys/kernel/random/boot_id", text, sizeof text))
        sscanf(text, "%71s", self->boot);
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0)
        snprintf(self->pid_namespace, sizeof self->pid_namespace, "%llu",
                 (unsigned long long)namespace.st_ino);
    snprintf(self->pid, sizeof self->pid, "%ld", (long)getpid());
    read_process("self", &state, self->born);
}

static bool process_is_gone(const struct owner *owner)
{
    char state, born[72];
    if (read_process(owner->pid, &state, born))
        return state == 'Z' || (!same(born, owner->born) && strcmp(owner->born, UNKNOWN) != 0);
    /* /proc may hide other users' processes. Signal 0 sends nothing. */
    long pid = strtol(owner->pid, NULL, 10);
    return pid > 0 && kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

static bool is_provably_dead(const struct owner *owner, int fd, const struct owner *self)
{
    enum lock_status lock = lock_status_of(fd);
    if (lock == LOCK_HELD)
        return false;
    bool lock_was_freed = lock == LOCK_FREE && !same(owner->lock, "none");
    if (same(owner->boot, self->boot))
        return same(owner->pid_namespace, self->pid_namespace) ? process_is_gone(owner)
                                                               : lock_was_freed;
    bool both_boots_known = !strchr(owner->boot, '?') && !strchr(self->boot, '?');
    if (both_boots_known && same(owner->host, self->host))
        return true;
    return lock_was_freed && same(owner->lock, "cluster") && locks_span_nodes(fd);
}

static bool owner_is_dead(int fd, const struct owner *self, const char *log, struct reason *why_not)
{
    char text[1024] = "";
    struct owner owner;
    if (read(fd, text, sizeof text - 1) <= 0 ||
        sscanf(text, OWNER_LINES("%71s"), owner.host, owner.boot, owner.pid_namespace, owner.pid,
               owner.born, owner.lock) != 6)
        return FAIL(why_not, "%s is held by an unknown job (if it has ended, remove %s.d/owner.*)",
                    log, log);
    return is_provably_dead(&owner, fd, self) ||
           FAIL(why_not, "%s is held by process %s on %s (if that has ended, remove %s.d/owner.*)",
                log, owner.pid, owner.host, log);
}

/* Makes a file that describes this process and holds its lock. -1 with errno set on failure. */
static int create_owner_file(const char *path, const struct owner *self)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    const char *lock = !lock_file(fd) ? "none" : locks_span_nodes(fd) ? "cluster" : "node";
    char text[1024];
    snprintf(text, sizeof text, OWNER_LINES("%s"), self->host, self->boot, self->pid_namespace,
             self->pid, self->born, lock);
    if (write_fully(fd, text, strlen(text), 0) == strlen(text) && fsync(fd) == 0)
        return fd;
    int error = errno;
    unlink(path);
    close(fd);
    errno = error;
    return -1;
}

/* Through a link, so that a kill can't leave an empty owner, which nobody could prove dead. */
static int publish_owner_file(const char *log, const char *path, const struct owner *self)
{
    struct path temporary;
    unlink(log_file(&temporary, log, ".d/draft.%.64s.%.20s", self->host, self->pid));
    int fd = create_owner_file(temporary.text, self);
    if (fd < 0)
        return -1;
    int error = link(temporary.text, path) == 0 ? 0 : errno;
    unlink(temporary.text);
    if (error == 0)
        return fd;
    close(fd);
    errno = error;
    /* Some file systems have no hard links. */
    return error == EEXIST ? -1 : create_owner_file(path, self);
}

static const char *owner_path(struct path *path, const char *log, int number)
{
    return log_file(path, log, ".d/owner.%d", number);
}

enum log_lock_result log_lock_take(struct log_lock *lock, const char *log, struct reason *why_not)
{
    /* Each lost race means that another job has just locked the log or let go of it. */
    enum { MAX_LOST_RACES = 8 };
    struct path path;
    struct owner self;
    describe_self(&self);
    lock->number = 0;
    for (int lost_races = 0; lost_races < MAX_LOST_RACES;) {
        if (!log_make_folder(log, ".d", why_not))
            return LOG_LOCK_FAILED;
        int fd = open(owner_path(&path, log, lock->number),
                      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0) {
            bool dead = owner_is_dead(fd, &self, log, why_not);
            close(fd);
            if (!dead)
                return LOG_LOCK_BUSY;
            lock->number++;
            continue;
        }
        lock->fd = errno == ENOENT ? publish_owner_file(log, path.text, &self) : -1;
        if (lock->fd >= 0)
            return LOG_LOCK_TAKEN;
        if (errno != EEXIST && errno != ENOENT)
            break;
        lock->number = 0;
        lost_races++;
    }
    reason_set(why_not, "can't write %s: %s", path.text, strerror(errno));
    rmdir(log_file(&path, log, ".d"));
    return LOG_LOCK_FAILED;
}

void log_lock_release(struct log_lock *lock, const char *log)
{
    struct path path;
    struct reason unused;
    /* Not if a link has taken the folder's place. */
    int count = log_make_folder(log, ".d", &unused) ? lock->number + 1 : 0;
    /* Ours last, or a newcomer could take its number while a lower one is about to fall free. */
    for (int number = 0; number < count; number++)
        unlink(owner_path(&path, log, number));
    close(lock->fd);
    rmdir(log_file(&path, log, ".d"));
}
