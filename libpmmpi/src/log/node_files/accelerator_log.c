#include "accelerator_log.h"

#include "file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ACCELERATOR_FORMAT = 1 };

struct header {
    char magic[8];
    uint32_t format;
    uint32_t count;
};

struct row {
    double time;
    struct accelerator_reading readings[MAX_ACCELERATORS];
};

static size_t row_size(int count)
{
    return sizeof(double) + (size_t)count * sizeof(struct accelerator_reading);
}

static off_t row_offset(uint64_t number, int count)
{
    return (off_t)(sizeof(struct header) + number * row_size(count));
}

static bool write_row(int fd, uint64_t number, const struct row *row, int count)
{
    return write_fully(fd, row, row_size(count), row_offset(number, count)) == row_size(count);
}

static int own_fd(struct accelerator_log *log)
{
    return descriptor_fd_or_reopen(&log->file, log->path.text, O_RDWR | O_NOFOLLOW);
}

void accelerator_log_resume(struct accelerator_log *log, const struct journal *journal)
{
    struct header header;
    struct stat status;
    if (!descriptor_adopt(&log->file, open(log->path.text, O_RDWR | O_NOFOLLOW | O_CLOEXEC)) ||
        !read_fully(log->file.fd, &header, sizeof header, 0) || header.count > MAX_ACCELERATORS ||
        fstat(log->file.fd, &status) != 0) {
        descriptor_close(&log->file);
        return;
    }
    log->count = (int)header.count;
    uint64_t rows = ((uint64_t)status.st_size - sizeof header) / row_size(log->count);
    log->first_row = rows > journal->records ? rows - journal->records : 0;
}

/* Leaves the readings that the file has no room for. */
static bool read_row(struct accelerator_log *log, struct journal *journal, uint64_t number,
                     struct row *row)
{
    if (log->count > 0)
        return read_fully(own_fd(log), row, row_size(log->count), row_offset(number, log->count));
    struct record record;
    if (!journal_read(journal, number, 1, &record))
        return false;
    row->time = record.time;
    return true;
}

static bool copy_rows(struct accelerator_log *log, struct journal *journal, int fd, struct row row,
                      int count)
{
    struct header header = {.format = ACCELERATOR_FORMAT, .count = (uint32_t)count};
    memcpy(header.magic, "pmmpiacc", sizeof header.magic);
    for (int i = log->count; i < count; i++)
        row.readings[i].watts = NAN;
    bool copied = write_fully(fd, &header, sizeof header, 0) == sizeof header;
    for (uint64_t number = 0; copied && number < log->first_row + journal->records; number++)
        copied = read_row(log, journal, number, &row) && write_row(fd, number, &row, count);
    return copied;
}

/* Replaces the file, or one of that name from a log that was removed, with a wider one. */
static bool widen(struct accelerator_log *log, struct journal *journal, const struct row *row,
                  int count)
{
    struct path next;
    struct descriptor file;
    unlink(log_file(&next, log->path.text, ".new"));
    if (descriptor_adopt(&file, open(next.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) &&
        copy_rows(log, journal, file.fd, *row, count) && rename(next.text, log->path.text) == 0) {
        descriptor_close(&log->file);
        log->file = file;
        log->count = count;
        return true;
    }
    int error = errno;
    descriptor_close(&file);
    unlink(next.text);
    errno = error;
    return false;
}

bool accelerator_log_write(struct accelerator_log *log, struct journal *journal, double time,
                           const struct accelerator_reading readings[], int count,
                           struct reason *why_not)
{
    if (count == 0 && log->count == 0)
        return true;
    struct row row = {.time = time};
    for (int i = 0; i < MAX_ACCELERATORS; i++)
        row.readings[i] = i < count ? readings[i] : (struct accelerator_reading){NAN, NAN};
    if (log->count == 0 && !log_make_folder(journal->log, ".accel", why_not))
        return false;
    return ((count <= log->count || widen(log, journal, &row, count)) &&
            write_row(own_fd(log), log->first_row + journal->records, &row, log->count)) ||
           FAIL(why_not, "can't write %s: %s", log->path.text, strerror(errno));
}
