#include "journal.h"

#include "file_io.h"
#include "log_files.h"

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

static bool open_journal(struct journal *journal, struct path *path, const char *log, int rank,
                         int flags)
{
    struct rlimit limit;
    struct stat status;
    *journal = (struct journal){.log = log, .rank = rank};
    journal->size_is_limited =
        getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
    int fd = open(journal_path(path, log, rank), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (!descriptor_adopt(&journal->file, fd) || fstat(journal->file.fd, &status) != 0)
        return false;
    journal->records = (uint64_t)status.st_size / RECORD_SIZE;
    return true;
}

bool journal_create(struct journal *journal, const char *log, int rank, struct reason *why_not)
{
    struct path path;
    return open_journal(journal, &path, log, rank, O_RDWR | O_CREAT | O_EXCL) ||
           FAIL(why_not, "can't make %s: %s", path.text, strerror(errno));
}

bool journal_resume(struct journal *journal, const char *log, int rank, struct reason *why_not)
{
    struct path path;
    return open_journal(journal, &path, log, rank, O_RDWR | O_CREAT) ||
           FAIL(why_not, "can't open %s: %s", path.text, strerror(errno));
}

bool journal_open_old(struct journal *journal, const char *log, int rank, struct reason *why_not)
{
    struct path path;
    return open_journal(journal, &path, log, rank, O_RDONLY) || errno == ENOENT ||
           FAIL(why_not, "can't read %s: %s", path.text, strerror(errno));
}

bool journal_copy(struct journal *journal, struct journal *copy, int rank, struct reason *why_not)
{
    if (!journal_create(copy, journal->log, rank, why_not))
        return false;
    bool copied = true;
    while (copied && copy->records < journal->records) {
        struct record record;
        copied = journal_read(journal, copy->records, 1, &record) ||
                 FAIL(why_not, "can't read its journal: %s", strerror(errno));
        record.rank = rank;
        copied = copied && journal_append(copy, &record, why_not);
    }
    if (!copied) {
        journal_close(copy);
        journal_remove(journal->log, rank);
    }
    return copied;
}

int journal_fd(struct journal *journal)
{
    struct path path;
    int fd = descriptor_fd(&journal->file);
    if (fd >= 0 || !journal->file.is_held)
        return fd;
    return descriptor_fd_or_reopen(&journal->file, journal_path(&path, journal->log, journal->rank),
                                   O_RDWR | O_NOFOLLOW);
}

bool journal_append(struct journal *journal, const struct record *record, struct reason *why_not)
{
    /* At a computed offset, so that a record which was cut short is overwritten by the next. */
    off_t offset = (off_t)(journal->records * RECORD_SIZE);
    int fd = journal_fd(journal);
    /* Holding signals off would double the cost, so a plain write goes first where it is safe. */
    bool written =
        !journal->size_is_limited && pwrite(fd, record, RECORD_SIZE, offset) == RECORD_SIZE;
    if (!written && write_fully(fd, record, RECORD_SIZE, offset) < RECORD_SIZE)
        return FAIL(why_not, "can't write its journal: %s", strerror(errno));
    journal->records++;
    return true;
}

bool journal_read(struct journal *journal, uint64_t first, size_t count, struct record *out)
{
    return read_fully(journal_fd(journal), out, count * RECORD_SIZE, (off_t)(first * RECORD_SIZE));
}

void journal_close(struct journal *journal)
{
    descriptor_close(&journal->file);
}

void journal_remove(const char *log, int rank)
{
    struct path path;
    unlink(journal_path(&path, log, rank));
}

bool journal_any_exists(const char *log)
{
    return log_folder_each(log, "*" EXTENSION, NULL, NULL) > 0;
}

static void remove_file(const char *path, void *unused)
{
    (void)unused;
    unlink(path);
}

void journal_remove_all(const char *log)
{
    log_folder_each(log, "*" EXTENSION, remove_file, NULL);
}
