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

enum { STATE_FORMAT = 1, MAX_JOURNALS = 1 << 24, MAX_DIGITS = 19 };

/* Reads a line of a key and `count` numbers. */
static bool read_line(FILE *file, const char *key, uint64_t numbers[], int count)
{
    char line[128];
    if (!fgets(line, sizeof line, file) || strncmp(line, key, strlen(key)) != 0)
        return false;
    char *rest = line + strlen(key);
    for (int i = 0; i < count; i++) {
        size_t digits = rest[0] == ' ' ? strspn(rest + 1, "0123456789") : 0;
        if (digits == 0 || digits > MAX_DIGITS)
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
    return state->journals && fgetc(file) == EOF;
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

bool log_state_write(const struct log_state *state, const char *log, struct reason *why_not)
{
    struct text text = {0};
    text_printf(&text, "pmmpi-state %d\nrun_start %" PRIu64 "\nvalid %" PRIu64 "\njournals %d\n",
                STATE_FORMAT, state->run_start, state->valid, state->journal_count);
    for (int i = 0; i < state->journal_count; i++)
        text_printf(&text, "journal %d %" PRIu64 "\n", state->journals[i].rank,
                    state->journals[i].merged);
    bool written = log_replace_file(log, ".d/state", &text, why_not);
    text_free(&text);
    return written;
}

struct journal_state *log_state_find(const struct log_state *state, int rank)
{
    for (int i = 0; i < state->journal_count; i++)
        if (state->journals[i].rank == rank)
            return &state->journals[i];
    return NULL;
}

static int compare_ranks(const void *first, const void *second)
{
    return ((const struct journal_state *)first)->rank -
           ((const struct journal_state *)second)->rank;
}

bool log_state_list(struct log_state *state, int old_rank, struct journal_state journal)
{
    struct journal_state *listed = log_state_find(state, old_rank);
    if (listed) {
        listed->rank = journal.rank;
    } else {
        listed = reallocarray(state->journals, (size_t)state->journal_count + 1, sizeof *listed);
        if (!listed)
            return false;
        state->journals = listed;
        listed[state->journal_count++] = journal;
    }
    qsort(state->journals, (size_t)state->journal_count, sizeof *listed, compare_ranks);
    return true;
}

void log_state_retire(const char *log)
{
    struct path path;
    journal_remove_all(log);
    unlink(log_file(&path, log, ".d/state"));
}

void log_state_free(struct log_state *state)
{
    free(state->journals);
    *state = (struct log_state){0};
}
