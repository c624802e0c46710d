#include "accelerator_log.h"

#include "file_io.h"
#include "log_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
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

bool accelerator_log_create(struct accelerator_log *file, const char *log, uint64_t run_start,
                            int rank, int count, struct reason *why_not)
{
    struct path path;
    struct header header = {.format = ACCELERATOR_FORMAT, .count = (uint32_t)count};
    memcpy(header.magic, "pmmpiacc", sizeof header.magic);
    if (!log_make_folder(log, ".accel", why_not))
        return false;
    /* One of that name belongs to a log that was removed. */
    unlink(log_file(&path, log, ".accel/%" PRIu64 ".%d", run_start, rank));
    file->count = count;
    file->fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->fd >= 0 && write_fully(file->fd, &header, sizeof header, 0) == sizeof header)
        return true;
    reason_set(why_not, "can't write %s: %s", path.text, strerror(errno));
    accelerator_log_close(file);
    return false;
}

bool accelerator_log_write(const struct accelerator_log *file, uint64_t row, double time,
                           const struct accelerator_reading readings[], struct reason *why_not)
{
    if (file->fd < 0)
        return true;
    struct row values = {.time = time};
    size_t size = sizeof time + (size_t)file->count * sizeof *readings;
    memcpy(values.readings, readings, size - sizeof time);
    off_t offset = (off_t)(sizeof(struct header) + row * size);
    return write_fully(file->fd, &values, size, offset) == size ||
           FAIL(why_not, "can't write its accelerators' file: %s", strerror(errno));
}

void accelerator_log_close(struct accelerator_log *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}
