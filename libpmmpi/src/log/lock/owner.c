#include "owner.h"

#include "file_io.h"
#include "file_locks.h"
#include "log/log_files.h"
#include "proc_stat.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define UNKNOWN "?"

#define OWNER_LINES(word)                                                                          \
    "pmmpi-owner 1\nhost " word "\nboot " word "\npid_namespace " word "\npid " word               \
    "\nborn " word "\nlock " word "\n"
#define MONITOR_LINES(word) "run " word "\ncommand " word "\n"

static bool same(const char *first, const char *second)
{
    return strcmp(first, second) == 0 && strcmp(first, UNKNOWN) != 0;
}

/* False if /proc doesn't show the process. */
static bool read_process(const char *pid, char *state, char born[72])
{
    char path[96], stat[1024];
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    const char *start_time =
        read_short_file(path, stat, sizeof stat) ? proc_stat_field(stat, STAT_START_TIME) : NULL;
    if (!start_time)
        return false;
    *state = *proc_stat_field(stat, STAT_STATE);
    return sscanf(start_time, "%71s", born) == 1;
}

void owner_describe_self(struct owner *self, uint64_t run, pid_t command)
{
    *self = (struct owner){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, "none", "", ""};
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
    if (!run)
        return;
    snprintf(self->run, sizeof self->run, "%016" PRIx64, run);
    snprintf(self->command, sizeof self->command, "%ld", (long)command);
}

static bool process_is_gone(const char *process, const char *known_born)
{
    char state, born[72];
    if (read_process(process, &state, born))
        return state == 'Z' || (!same(born, known_born) && strcmp(known_born, UNKNOWN) != 0);
    /* /proc may hide other users' processes. Signal 0 sends nothing. */
    long pid = strtol(process, NULL, 10);
    return pid > 0 && kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

bool owner_is_dead(const struct owner *owner, int fd, const struct owner *self)
{
    enum lock_status lock = lock_status_of(fd);
    if (lock == LOCK_HELD)
        return false;
    bool lock_was_freed = lock == LOCK_FREE && !same(owner->lock, "none");
    if (same(owner->boot, self->boot))
        return same(owner->pid_namespace, self->pid_namespace)
                   ? process_is_gone(owner->pid, owner->born)
                   : lock_was_freed;
    bool both_boots_known = !strchr(owner->boot, '?') && !strchr(self->boot, '?');
    if (both_boots_known && same(owner->host, self->host))
        return true;
    return lock_was_freed && same(owner->lock, "cluster") && locks_span_nodes(fd);
}

bool owner_is_closing(const struct owner *owner, const struct owner *self)
{
    return owner->command[0] && same(owner->boot, self->boot) &&
           same(owner->pid_namespace, self->pid_namespace) &&
           process_is_gone(owner->command, UNKNOWN);
}

bool owner_read(int fd, struct owner *owner)
{
    char text[1024] = "";
    *owner = (struct owner){0};
    return read(fd, text, sizeof text - 1) > 0 &&
           sscanf(text, OWNER_LINES("%71s") MONITOR_LINES("%71s"), owner->host, owner->boot,
                  owner->pid_namespace, owner->pid, owner->born, owner->lock, owner->run,
                  owner->command) >= 6;
}

static bool write_lines(int fd, const struct owner *self)
{
    const char *lock = !lock_file(fd) ? "none" : locks_span_nodes(fd) ? "cluster" : "node";
    char text[1024];
    size_t length = (size_t)snprintf(text, sizeof text, OWNER_LINES("%s"), self->host, self->boot,
                                     self->pid_namespace, self->pid, self->born, lock);
    if (self->run[0])
        snprintf(text + length, sizeof text - length, MONITOR_LINES("%s"), self->run,
                 self->command);
    return write_fully(fd, text, strlen(text), 0) == strlen(text);
}

static bool create(struct descriptor *file, const char *path, const struct owner *self, bool sync)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    if (descriptor_adopt(file, fd) && write_lines(file->fd, self) &&
        (!sync || fsync(file->fd) == 0))
        return true;
    int error = errno;
    unlink(path);
    descriptor_close(file);
    errno = error;
    return false;
}

/* Through a link, so that a kill can't leave an empty owner, which nobody could prove dead. */
bool owner_publish(struct descriptor *file, const char *log, const char *path,
                   const struct owner *self, bool sync)
{
    struct path temporary;
    unlink(log_file(&temporary, log, ".d/draft.%.64s.%.20s", self->host, self->pid));
    if (!create(file, temporary.text, self, sync))
        return false;
    int error = link(temporary.text, path) == 0 ? 0 : errno;
    unlink(temporary.text);
    if (error == 0)
        return true;
    descriptor_close(file);
    errno = error;
    /* Some file systems have no hard links. */
    return error != EEXIST && create(file, path, self, sync);
}
