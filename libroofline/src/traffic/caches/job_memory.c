#include "job_memory.h"

#include "file_io.h"
#include "launcher.h"
#include "proc_stat.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "/dev/shm"
/* The launcher's process id follows. */
#define PREFIX "roofline-l3-"

enum { MAX_ENVIRONMENT_BYTES = 1 << 20, MAX_VARIABLES = 1 << 14 };

struct header {
    alignas(64) atomic_int users;
};

static struct {
    char path[128];
    struct header *header;
    pid_t process;
} opened;

bool job_has_other_ranks(void)
{
    return launcher_rank() >= 0 && launcher_size() != 1;
}

/* The launcher */

static bool is_same_rank(pid_t process)
{
    struct {
        char text[MAX_ENVIRONMENT_BYTES];
        char *variables[MAX_VARIABLES];
    } *environment = calloc(1, sizeof *environment);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/environ", (int)process);
    bool is_same =
        environment && read_short_file(path, environment->text, MAX_ENVIRONMENT_BYTES - 1);
    if (is_same) {
        char *next = environment->text;
        for (size_t i = 0; *next && i + 1 < MAX_VARIABLES; next += strlen(next) + 1)
            environment->variables[i++] = next;
        struct launcher_place place = launcher_place_in(environment->variables);
        is_same = place.rank == launcher_rank() && place.size == launcher_size();
    }
    free(environment);
    return is_same;
}

/* The process that started this node's ranks: the nearest ancestor that is no wrapper script. */
static pid_t find_launcher(void)
{
    pid_t process = getppid();
    while (process > 1 && is_same_rank(process))
        process = (pid_t)proc_stat_read_number(process, STAT_PARENT);
    return process;
}

/* The file */

static void remove_files_of_killed_jobs(void)
{
    DIR *folder = opendir(FOLDER);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        pid_t launcher = (pid_t)strtol(entry->d_name + strlen(PREFIX), NULL, 10);
        if (launcher > 0 && kill(launcher, 0) != 0 && errno == ESRCH)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

/* The room is reserved now, as a full file system would later answer a store with SIGBUS. */
static void *map_file(int fd, size_t size)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_uid != geteuid()) {
        errno = EACCES;
        return NULL;
    }
    sigset_t signals;
    write_signals_hold(&signals);
    int failure = posix_fallocate(fd, 0, (off_t)size);
    write_signals_release(&signals, failure != 0);
    errno = failure;
    void *memory =
        failure ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *job_memory_open(size_t size, struct reason *why_not)
{
    remove_files_of_killed_jobs();
    pid_t launcher = find_launcher();
    snprintf(opened.path, sizeof opened.path, FOLDER "/" PREFIX "%d-%llu-%zu", (int)launcher,
             proc_stat_read_number(launcher, STAT_START_TIME), size);
    int fd = open(opened.path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0) {
        opened.header = map_file(fd, sizeof *opened.header + size);
        close_keeping_errno(fd);
    }
    if (!opened.header) {
        reason_set(why_not, "can't share %s: %s", opened.path, strerror(errno));
        return NULL;
    }
    opened.process = getpid();
    opened.header->users++;
    return opened.header + 1;
}

__attribute__((destructor)) static void remove_file_if_last(void)
{
    if (opened.header && opened.process == getpid() && --opened.header->users == 0)
        unlink(opened.path);
}
