#include "recovery.h"

#include "file_io.h"
#include "journal.h"
#include "log_files.h"
#include "log_state.h"
#include "message.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_RECORDS = 256 };

struct open_log {
    const char *path;
    int fd;
    uint64_t size;
    struct descriptor file;
};

static bool write_failed(const struct open_log *log, struct reason *why_not)
{
    return FAIL(why_not, "can't write %s: %s", log->path, strerror(errno));
}

static bool is_label(double value)
{
    return fabs(value) <= (double)INT_MAX + 1 && value == trunc(value);
}

static bool is_labelled(const struct record *record)
{
    return is_label(record->rank) && record->rank >= 0 && is_label(record->step) &&
           is_label(record->substep);
}

/* So that a slip in the name doesn't append records to the job's input. */
static bool looks_like_log(const struct open_log *log)
{
    struct record first = {0};
    size_t whole_fields =
        log->size < RECORD_SIZE ? log->size - log->size % sizeof(double) : RECORD_SIZE;
    return read_fully(log->fd, &first, whole_fields, 0) && is_labelled(&first);
}

static bool set_aside_torn_record(const struct open_log *log, struct reason *why_not)
{
    char piece[RECORD_SIZE];
    size_t length = log->size % RECORD_SIZE;
    off_t whole = (off_t)(log->size - length);
    if (length == 0)
        return true;

    struct path path;
    log_file(&path, log->path, ".torn");
    if (!read_fully(log->fd, piece, length, whole) ||
        !append_to_file(path.text, piece, length, false))
        return FAIL(why_not, "can't save a torn record in %s: %s", path.text, strerror(errno));
    SAY("%s ended with %zu bytes of a torn record, which are moved to %s.", log->path, length,
        path.text);
    return ftruncate(log->fd, whole) == 0 || write_failed(log, why_not);
}

static bool copy_unmerged(const struct open_log *log, struct journal *journal, uint64_t *merged,
                          uint64_t *valid, struct reason *why_not)
{
    struct record records[COPY_RECORDS];
    while (*merged < journal->records) {
        uint64_t left = journal->records - *merged;
        size_t count = left < COPY_RECORDS ? left : COPY_RECORDS;
        if (!journal_read(journal, *merged, count, records))
            return FAIL(why_not, "can't read a journal in %s.d: %s", log->path, strerror(errno));
        size_t size = count * RECORD_SIZE;
        if (write_fully(log->fd, records, size, (off_t)(*valid * RECORD_SIZE)) < size)
            return write_failed(log, why_not);
        *merged += count;
        *valid += count;
    }
    return true;
}

/* A merge that was cut off starts with zeros, or with the next record of one of the journals. */
static bool tail_is_anothers(const struct open_log *log, const struct log_state *state)
{
    struct record first, next;
    if (!read_fully(log->fd, &first, sizeof first, (off_t)(state->valid * RECORD_SIZE)) ||
        !is_labelled(&first) || first.time == 0)
        return false;
    bool is_ours = false;
    for (int i = 0; i < state->journal_count; i++) {
        struct journal journal;
        struct reason unused;
        if (state->journals[i].rank != first.rank)
            continue;
        is_ours = journal_open_old(&journal, log->path, state->journals[i].rank, &unused) &&
                  journal_read(&journal, state->journals[i].merged, 1, &next) &&
                  next.time == first.time;
        journal_close(&journal);
    }
    return !is_ours;
}

/* The log may have been cut, removed, replaced or added to since the run died. */
static void fit_state_to_log(const struct open_log *log, struct log_state *state)
{
    uint64_t present = log->size / RECORD_SIZE;
    if (present < state->valid) {
        /* The journals still hold the whole run. */
        if (present < state->run_start)
            state->run_start = present;
        state->valid = state->run_start;
        for (int i = 0; i < state->journal_count; i++)
            state->journals[i].merged = 0;
    }
    if (tail_is_anothers(log, state))
        state->valid = present;
}

static bool merge_dead_run(const struct open_log *log, struct log_state *state,
                           struct reason *why_not)
{
    fit_state_to_log(log, state);
    if (!log_state_write(state, log->path, why_not))
        return false;
    uint64_t before = state->valid;
    if (ftruncate(log->fd, (off_t)(before * RECORD_SIZE)) != 0)
        return write_failed(log, why_not);
    for (int i = 0; i < state->journal_count; i++) {
        struct journal journal;
        struct journal_state *entry = &state->journals[i];
        bool copied = journal_open_old(&journal, log->path, entry->rank, why_not) &&
                      copy_unmerged(log, &journal, &entry->merged, &state->valid, why_not);
        journal_close(&journal);
        if (!copied)
            return false;
    }
    if (fsync(log->fd) != 0)
        return write_failed(log, why_not);
    if (!log_state_write(state, log->path, why_not))
        return false;
    log_state_retire(log->path);
    if (state->valid > before)
        SAY("recovered %" PRIu64 " record(s) of an unfinished run into %s.", state->valid - before,
            log->path);
    return true;
}

static enum recovery_result trim_finished_log(const struct open_log *log, struct reason *why_not)
{
    if (journal_any_exists(log->path)) {
        reason_set(why_not, "%s.d holds journals but no state to say which records were merged",
                   log->path);
        return RECOVERY_REFUSED;
    }
    return set_aside_torn_record(log, why_not) ? RECOVERED : RECOVERY_FAILED;
}

static enum recovery_result recover(const struct open_log *log, uint64_t *records,
                                    struct reason *why_not)
{
    if (!looks_like_log(log)) {
        reason_set(why_not, "%s holds something other than a log", log->path);
        return RECOVERY_REFUSED;
    }
    struct log_state state;
    enum recovery_result result = RECOVERY_REFUSED;
    switch (log_state_read(&state, log->path, why_not)) {
    case STATE_READ:
        result = merge_dead_run(log, &state, why_not) ? RECOVERED : RECOVERY_FAILED;
        *records = state.valid;
        break;
    case STATE_ABSENT:
        result = trim_finished_log(log, why_not);
        *records = log->size / RECORD_SIZE;
        break;
    case STATE_UNUSABLE:
        break;
    }
    log_state_free(&state);
    return result;
}

/* The descriptor is moved, or a message for a closed stderr could land in the log. */
static bool open_log(struct open_log *log, const char *path, struct reason *why_not)
{
    struct stat status;
    *log = (struct open_log){.path = path};
    if (!descriptor_adopt(&log->file,
                          open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) ||
        fstat(log->file.fd, &status) != 0)
        return write_failed(log, why_not);
    log->fd = log->file.fd;
    log->size = (uint64_t)status.st_size;
    return true;
}

enum recovery_result recover_log(const char *log, uint64_t *records, struct reason *why_not)
{
    struct open_log opened;
    enum recovery_result result =
        open_log(&opened, log, why_not) ? recover(&opened, records, why_not) : RECOVERY_FAILED;
    descriptor_close(&opened.file);
    return result;
}

/* There is no state before a late node reopens a run, or after someone has removed LOG.d. */
static bool read_state_with(const struct open_log *log, struct log_state *state, int old_rank,
                            struct journal_state journal, struct reason *why_not)
{
    enum state_result result = log_state_read(state, log->path, why_not);
    if (result == STATE_ABSENT)
        state->run_start = state->valid = log->size / RECORD_SIZE;
    return result != STATE_UNUSABLE &&
           (log_state_list(state, old_rank, journal) || FAIL(why_not, "out of memory"));
}

bool list_journal(const char *log, int old_rank, int rank, struct reason *why_not)
{
    struct open_log opened;
    struct log_state state = {0};
    bool listed =
        open_log(&opened, log, why_not) &&
        read_state_with(&opened, &state, old_rank, (struct journal_state){rank, 0}, why_not) &&
        log_state_write(&state, log, why_not);
    log_state_free(&state);
    descriptor_close(&opened.file);
    return listed;
}

/* NFS reports a lost write, and shows a good one to other nodes, only at a sync or a close. */
static bool flush(const struct open_log *log, bool sync)
{
    return sync ? fsync(log->fd) == 0 : close(fcntl(log->fd, F_DUPFD_CLOEXEC, 0)) == 0;
}

static bool append_journal(const struct open_log *log, struct log_state *state,
                           struct journal *journal, bool sync, struct reason *why_not)
{
    uint64_t stated = state->valid;
    fit_state_to_log(log, state);
    if (state->valid != stated && !log_state_write(state, log->path, why_not))
        return false;
    off_t valid_size = (off_t)(state->valid * RECORD_SIZE);
    if (log->size != (uint64_t)valid_size && ftruncate(log->fd, valid_size) != 0)
        return write_failed(log, why_not);
    uint64_t *merged = &log_state_find(state, journal->rank)->merged;
    if (copy_unmerged(log, journal, merged, &state->valid, why_not) &&
        (flush(log, sync) || write_failed(log, why_not)) &&
        log_state_write(state, log->path, why_not))
        return true;
    /* For readers that know nothing of the state. */
    if (ftruncate(log->fd, valid_size) != 0)
        write_failed(log, why_not);
    return false;
}

bool merge_journal(struct journal *journal, uint64_t *merged, bool sync, struct reason *why_not)
{
    struct open_log log;
    struct log_state state = {0};
    bool done = open_log(&log, journal->log, why_not) &&
                read_state_with(&log, &state, journal->rank,
                                (struct journal_state){journal->rank, *merged}, why_not) &&
                append_journal(&log, &state, journal, sync, why_not);
    if (done)
        *merged = journal->records;
    log_state_free(&state);
    descriptor_close(&log.file);
    return done;
}

void say_merge_failed(const char *log, const struct reason *why)
{
    if (journal_any_exists(log))
        SAY("can't add to %s: %s. Keep the folder %s.d with it: the records are safe there, and "
            "the tools and the next run read them.",
            log, why->text, log);
    else
        SAY("can't add to %s: %s. Its journals are gone too, so records are lost.", log, why->text);
}

bool all_journals_are_merged(const char *log)
{
    struct log_state state;
    struct reason unused;
    bool all = log_state_read(&state, log, &unused) != STATE_UNUSABLE;
    for (int i = 0; all && i < state.journal_count; i++) {
        struct journal journal;
        all = journal_open_old(&journal, log, state.journals[i].rank, &unused) &&
              journal.records <= state.journals[i].merged;
        journal_close(&journal);
    }
    log_state_free(&state);
    return all;
}
