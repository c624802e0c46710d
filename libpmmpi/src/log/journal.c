#include "journal.h"

#include "file_io.h"
#include "log_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXTENSION ".journal"

static const char *journal_path(struct path *path, const char *log, int rank)
{
    return log_file(path, log, ".d/%d" EXTENSION, rank);
}

bool journal_create(struct journal *journal, const char *log, int rank, struct reason *why_not)
{
    struct path path;
    struct rlimit limit;
    journal->records = 0;
    journal->size_is_limited =
        getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
    journal->fd = open(journal_path(&path, log, rank), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return journal->fd >= 0 || FAIL(why_not, "can't make %s: %s", path.text, strerror(errno));
}

bool journal_open_old(struct journal *journal, const char *log, int rank, struct reason *why_not)
{
    struct path path;
    struct stat status;
    journal->records = 0;
    journal->fd =
        open(journal_path(&path, log, rank), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (journal->fd < 0 || fstat(journal->fd, &status) != 0)
        return errno == ENOENT || FAIL(why_not, "can't read %s: %s", path.text, strerror(errno));
    journal->records = (uint64_t)status.st_size / RECORD_SIZE;
    return true;
}

bool journal_append(struct journal *journal, const struct record *record, struct reason *why_not)
{
    /* At a computed offset, so that a record which was cut short is overwritten by the next. */
    off_t offset = (off_t)(journal->records * RECORD_SIZE);
    /* Holding signals off would double the cost, so a plain write goes first where it is safe. */
    bool written = !journal->size_is_limited &&
                   pwrite(journal->fd, record, RECORD_SIZE, offset) == RECORD_SIZE;
    if (!written && write_fully(journal->fd, record, RECORD_SIZE, offset) < RECORD_SIZE)
        return FAIL(why_not, "can't write its journal: %s", strerror(errno));
    journal->records++;
    return true;
}

bool journal_read(const struct journal *journal, uint64_t first, size_t count, struct record *out)
{
    return read_fully(journal->fd, out, count * RECORD_SIZE, (off_t)(first * RECORD_SIZE));
}

void journal_close(struct journal *journal)
{
    if (journal->fd >= 0)
        close(journal->fd);
    journal->fd = -1;
}

void journal_remove(const char *log, int rank)
{
    struct path path;
    unlink(journal_path(&path, log, rank));
}

bool journal_any_exists(const char *log)
{
    struct path path;
    DIR *folder = opendir(log_file(&path, log, ".d"));
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        const char *extension = strrchr(entry->d_name, '.');
        found = extension && strcmp(extension, EXTENSION) == 0;
    }
    closedir(folder);
    return found;
}
