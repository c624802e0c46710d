#include "phase_log.h"

#include "file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define HEADER "pmmpi-phases 1\n"

enum { FLAGS = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

void phase_name_copy(char copy[PHASE_NAME_SIZE], const char *name)
{
    const char *text = name ? name : "";
    size_t length = strnlen(text, PHASE_NAME_SIZE - 1);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    memcpy(copy, text, length);
    copy[length] = '\0';
}

void phase_log_add(struct phase_log *log, int64_t wtime_us, const char name[PHASE_NAME_SIZE])
{
    /* Changes that come from several processes may pass each other on the way. */
    if (wtime_us > log->wtime_us)
        log->wtime_us = wtime_us;
    phase_name_copy(log->name, name);
    text_printf(&log->unwritten, "[%" PRId64 ", ", log->wtime_us);
    text_add_json_string(&log->unwritten, name[0] ? name : NULL);
    text_add(&log->unwritten, "]\n", 2);
}

static bool append(struct phase_log *log)
{
    if (!log->file.is_held &&
        !descriptor_adopt(&log->file, open(log->path.text, FLAGS | O_CREAT, 0666)))
        return false;
    int fd = descriptor_fd_or_reopen(&log->file, log->path.text, FLAGS);
    off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
    if (size < 0)
        return false;
    if ((size > 0 || write_fully(fd, HEADER, strlen(HEADER), AT_FILE_POSITION) == strlen(HEADER)) &&
        text_write(&log->unwritten, fd))
        return true;
    /* Or the next line would be joined to a torn one. */
    int error = errno;
    if (ftruncate(fd, size) == 0)
        errno = error;
    return false;
}

bool phase_log_flush(struct phase_log *log, const char *main_log, struct reason *why_not)
{
    if (log->unwritten.length == 0)
        return true;
    bool written =
        (log->file.is_held || log_make_folder(main_log, ".phases", why_not)) &&
        (append(log) || FAIL(why_not, "can't write %s: %s", log->path.text, strerror(errno)));
    text_free(&log->unwritten);
    return written;
}
