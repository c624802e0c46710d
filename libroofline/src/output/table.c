#include "table.h"

#include "cancellation.h"
#include "clock.h"
#include "errors.h"
#include "file_io.h"
#include "held_signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WIDE_COLUMN = 16,
    NARROW_COLUMN = 10,
    /* All of a row but its info, with every number at its longest. */
    MAX_COLUMNS_LENGTH = 128,
    ESCAPE_LENGTH = 4,
    BUFFER_SIZE = 64 * 1024,
    /* Without O_NONBLOCK, opening a named pipe that nobody reads would hang. */
    OPEN_FLAGS = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK,
};

/* A kill loses only rows that ended within this long of the last write. */
#define FLUSH_INTERVAL_NS (100 * NS_PER_MS)

/* Rows are put together by hand because printf alone costs more than all the rest of a region. */

static char *put_column(char *out, const char *text, size_t length, size_t width)
{
    memset(out, ' ', WIDE_COLUMN);
    out += length < width ? width - length : 0;
    out = mempcpy(out, text, length);
    *out = ' ';
    return out + 1;
}

/* The two digits of each number under 100. */
#define PAIRS_FROM(tens)                                                                           \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char digit_pairs[] = PAIRS_FROM("0") PAIRS_FROM("1") PAIRS_FROM("2") PAIRS_FROM("3")
    PAIRS_FROM("4") PAIRS_FROM("5") PAIRS_FROM("6") PAIRS_FROM("7") PAIRS_FROM("8") PAIRS_FROM("9");

static inline char *put_number(char *out, uint64_t number, size_t width)
{
    const uint64_t too_wide = UINT64_C(10000000000000000);
    memset(out, ' ', WIDE_COLUMN);
    for (uint64_t beyond = number; beyond >= too_wide; beyond /= 10)
        width++;
    char *digit = out + width;
    *digit = ' ';
    /* Two digits at a time halve the chain of divisions. */
    for (; number >= 100; number /= 100)
        digit = memcpy(digit - 2, &digit_pairs[2 * (number % 100)], 2);
    digit[-1] = digit_pairs[2 * number + 1];
    if (number >= 10)
        digit[-2] = digit_pairs[2 * number];
    return out + width + 1;
}

static char *put_escaped(char *out, const char *text)
{
    static const char hex_digits[] = "0123456789abcdef";
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c >= ' ' && *c != '\x7f') {
            *out++ = (char)*c;
            continue;
        }
        *out++ = '\\';
        *out++ = 'x';
        *out++ = hex_digits[*c >> 4];
        *out++ = hex_digits[*c & 0xf];
    }
    return out;
}

static char *put_columns(char *out, const struct location_total *total, const char *type)
{
    out = put_column(out, total->name, strlen(total->name), WIDE_COLUMN);
    out = put_number(out, total->nanoseconds, WIDE_COLUMN);
    out = put_number(out, total->work.bytes, WIDE_COLUMN);
    out = put_number(out, total->work.flops, WIDE_COLUMN);
    out = put_number(out, (uint64_t)total->threads, NARROW_COLUMN);
    return put_column(out, type, strlen(type), NARROW_COLUMN);
}

static char *put_label(char *out, const char *info, const char *suffix)
{
    out = put_escaped(out, info);
    if (!*suffix)
        return out;
    if (*info)
        *out++ = '_';
    return put_escaped(out, suffix);
}

static void close_file(struct table *table)
{
    if (!descriptor_close(&table->file) && errno != EINTR)
        error_report("can't write %s: %s; rows may be missing", table->path, strerror(errno));
    table->is_open = false;
}

/* A row that is cut short could pass for one with another label. */
static void remove_torn_row(const struct table *table, int fd, size_t written)
{
    const char *last_newline = memrchr(table->rows.data, '\n', written);
    size_t whole = last_newline ? (size_t)(last_newline + 1 - table->rows.data) : 0;
    if (!table->is_regular_file || whole == written)
        return;
    if (ftruncate(fd, lseek(fd, 0, SEEK_CUR) - (off_t)(written - whole)) != 0)
        error_report("the last row of %s is cut short", table->path);
}

/* The program may have closed our descriptor, and may have a file of its own under that number. */
static int current_fd(struct table *table)
{
    if (!table->path)
        return STDOUT_FILENO;
    return descriptor_fd_or_reopen(&table->file, table->full_path ? table->full_path : table->path,
                                   OPEN_FLAGS);
}

static void write_rows(struct table *table)
{
    size_t length = table->rows.length;
    int fd = current_fd(table);
    /* Emptied first, so that an exit from a signal handler can't write these rows again. */
    table->rows.length = 0;
    size_t written = fd < 0 ? 0 : write_fully(fd, table->rows.data, length, AT_FILE_POSITION);
    if (written == length)
        return;
    error_report("can't write %s: %s; no more rows are written",
                 table->path ? table->path : "stdout", strerror(errno));
    remove_torn_row(table, fd, written);
    close_file(table);
}

void table_flush(struct table *table)
{
    if (!table->is_open || table->rows.length == 0)
        return;
    /* A handler that calls exit would lose the rows in hand. A pipe may block, and must let it. */
    sigset_t held = signals_held_in_a_write(), hosts;
    bool holds_signals = table->is_regular_file && pthread_sigmask(SIG_BLOCK, &held, &hosts) == 0;
    write_rows(table);
    if (holds_signals)
        pthread_sigmask(SIG_SETMASK, &hosts, NULL);
}

void table_add(struct table *table, struct table_stop *stop)
{
    if (!table->is_open)
        return;
    const char *info = stop->info ? stop->info : "";
    const char *suffix = getenv("LARM_INFO");
    if (!suffix)
        suffix = table->forwarded_suffix ? table->forwarded_suffix : "";
    size_t row_size =
        MAX_COLUMNS_LENGTH + ESCAPE_LENGTH * (strlen(info) + (*suffix ? strlen(suffix) : 0));
    char *out = text_reserve(&table->rows, (size_t)stop->count * row_size);
    if (!out) {
        error_report("out of memory; no more rows are written");
        int cancel_state = cancellation_hold();
        table_close(table);
        cancellation_restore(cancel_state);
        return;
    }

    bool is_due = stop->write_at_once || stop->ended_ns >= table->flushed_ns + FLUSH_INTERVAL_NS;
    for (int i = 0; i < stop->count; i++) {
        stop->is_partial |= stop->totals[i].partial;
        is_due |= stop->totals[i].nanoseconds >= FLUSH_INTERVAL_NS;
    }
    const char *type = stop->is_partial ? "PARTIAL" : stop->type;
    for (int i = 0; i < stop->count; i++) {
        char *label = put_columns(out, &stop->totals[i], type);
        out = put_label(label, info, suffix);
        stop->label = label;
        stop->label_length = (size_t)(out - label);
        *out++ = '\n';
    }
    table->rows.length = (size_t)(out - table->rows.data);

    if (is_due || table->rows.length >= BUFFER_SIZE) {
        int cancel_state = cancellation_hold();
        table_flush(table);
        cancellation_restore(cancel_state);
        table->flushed_ns = stop->ended_ns;
    }
}

void table_discard_buffered_rows(struct table *table)
{
    table->rows.length = 0;
}

static bool ends_with_newline(const char *path, off_t size)
{
    char last = '\n';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        read_fully(fd, &last, 1, size - 1);
        close(fd);
    }
    return last == '\n';
}

/* Sets *size to the size that the file had. */
static bool open_file(struct table *table, bool append, off_t *size, struct reason *why_not)
{
    /* Opening /dev/stderr anew would truncate a file that the shell had redirected it to. */
    if (strcmp(table->path, "/dev/stderr") == 0)
        return descriptor_adopt(&table->file, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) ||
               FAIL(why_not, "stderr is closed");
    if (!descriptor_adopt(&table->file,
                          open(table->path, OPEN_FLAGS | (append ? 0 : O_TRUNC), 0666)))
        return FAIL(why_not, "can't open %s: %s. Name a writable file in ROOFLINE_OUTPUT",
                    table->path, strerror(errno));
    struct stat status;
    table->is_regular_file = fstat(table->file.fd, &status) == 0 && S_ISREG(status.st_mode);
    table->full_path = table->is_regular_file ? realpath(table->path, NULL) : NULL;
    *size = table->is_regular_file ? status.st_size : 0;
    return true;
}

bool table_open(struct table *table, const char *path, bool append, struct reason *why_not)
{
    off_t size = 0;
    *table = (struct table){.path = path};
    /* The program's next file would take stdout's number, and get our rows. */
    if (!path && fcntl(STDOUT_FILENO, F_GETFD) < 0)
        return FAIL(why_not, "stdout is closed. Name a file in ROOFLINE_OUTPUT");
    if (path && !open_file(table, append, &size, why_not))
        return false;
    table->is_open = true;
    const char *suffix = getenv("LARM_INFO") ? NULL : getenv("OMPI_LARM_INFO");
    table->forwarded_suffix = suffix ? strdup(suffix) : NULL;
    table->was_empty = size == 0;
    if (size == 0)
        text_printf(&table->rows, "%16s %16s %16s %16s %10s %10s %s\n", "Location", "Nanoseconds",
                    "Bytes", "Flops", "n_threads", "type", "info");
    else if (!ends_with_newline(path, size))
        text_printf(&table->rows, "\n");
    table->first_row_offset = size + (off_t)table->rows.length;
    table_flush(table);
    return true;
}

void table_close(struct table *table)
{
    table_flush(table);
    close_file(table);
    text_free(&table->rows);
    free(table->full_path);
    free(table->forwarded_suffix);
    table->full_path = table->forwarded_suffix = NULL;
}
