#include "log_state.h"

#include "journal.h"
#include "log_files.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATE_FORMAT = 1, MAX_JOURNALS = 1 << 24 };

/* Reads a line of a key and `count` numbers. */
static bool read_line(FILE *file, const char *key, uint64_t numbers[], int count)
{
    char line[128];
    if (!fgets(line, sizeof line, file) || strncmp(line, key, strlen(key)) != 0)
        return false;
    char *rest = line + strlen(key);
    for (int i = 0; i < count; i++) {
        if (rest[0] != ' ' || rest[1] < '0' || rest[1] > '9')
            return false;
        numbers[i] = strtoull(rest, &rest, 10);
    }
    return strcmp(rest, "\n") == 0;
}

static bool parse(FILE *file, struct log_state *state)
{
    uint64_t format, count;
    if (!read_line(file, "pmmpi-state", &format, 1) || format != STATE_FORMAT ||
        !read_line(file, "run_start", &state->run_start, 1) ||
        !read_line(file, "valid", &state->valid, 1) || state->valid < state->run_start ||
        !read_line(file, "journals", &count, 1) || count == 0 || count > MAX_JOURNALS)
        return false;
    state->journals = calloc(count, sizeof *state->journals);
    for (uint64_t i = 0; state->journals && i < count; i++) {
        uint64_t numbers[2];
        if (!read_line(file, "journal", numbers, 2) || numbers[0] > INT_MAX)
            return false;
        /* Ranks ascend. One that came twice would have its records merged twice. */
        if (i > 0 && (int)numbers[0] <= state->journals[i - 1].rank)
            return false;
        state->journals[state->journal_count++] =
            (struct journal_state){(int)numbers[0], numbers[1]};
    }
    return state->journals != NULL;
}

enum state_result log_state_read(struct log_state *state, const char *log, struct reason *why_not)
{
    struct path path;
    *state = (struct log_state){0};
    int fd = open(log_file(&path, log, ".d/state"), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return STATE_ABSENT;
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) {
        reason_set(why_not, "can't read %s: %s", path.text, strerror(errno));
        if (fd >= 0)
            close(fd);
        return STATE_UNUSABLE;
    }
    bool parsed = parse(file, state);
    fclose(file);
    if (parsed)
        return STATE_READ;
    reason_set(why_not, "%s is damaged, or comes from a later release", path.text);
    return STATE_UNUSABLE;
}

static bool write_new_file(const struct log_state *state, const char *path)
{
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    struct text text = {0};
    text_printf(&text, "pmmpi-state %d\nrun_start %" PRIu64 "\nvalid %" PRIu64 "\njournals %d\n",
                STATE_FORMAT, state->run_start, state->valid, state->journal_count);
    for (int i = 0; i < state->journal_count; i++)
        text_printf(&text, "journal %d %" PRIu64 "\n", state->journals[i].rank,
                    state->journals[i].merged);
    bool written = text_write(&text, fd);
    text_free(&text);
    return close(fd) == 0 && written;
}

bool log_state_write(const struct log_state *state, const char *log, struct reason *why_not)
{
    struct path next, path;
    if (write_new_file(state, log_file(&next, log, ".d/state.new")) &&
        rename(next.text, log_file(&path, log, ".d/state")) == 0)
        return true;
    reason_set(why_not, "can't write %s: %s", next.text, strerror(errno));
    unlink(next.text);
    return false;
}

void log_state_retire(const struct log_state *state, const char *log)
{
    struct path path;
    for (int i = 0; i < state->journal_count; i++)
        journal_remove(log, state->journals[i].rank);
    unlink(log_file(&path, log, ".d/state"));
}

void log_state_free(struct log_state *state)
{
    free(state->journals);
    *state = (struct log_state){0};
}
