#include "log_store.h"

#include "clock.h"
#include "file_io.h"
#include "log/lock/file_locks.h"
#include "message.h"
#include "record.h"
#include "recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLOSING_PATIENCE_NS (2 * NS_PER_SECOND)

/* RECOVERY_REFUSED if another name is worth trying. */
static enum recovery_result take_log(struct log_store *store, struct reason *why_not)
{
    enum log_lock_result locked;
    uint64_t deadline_ns = monotonic_ns() + CLOSING_PATIENCE_NS;
    store->lock.number = 0;
    while ((locked = log_lock_take(&store->lock, store->log, why_not)) == LOG_LOCK_CLOSING &&
           monotonic_ns() < deadline_ns)
        usleep(2000);
    if (locked != LOG_LOCK_TAKEN)
        return locked == LOG_LOCK_FAILED ? RECOVERY_FAILED : RECOVERY_REFUSED;
    store->is_new = access(store->log, F_OK) != 0;
    enum recovery_result result = recover_log(store->log, &store->state.valid, why_not);
    if (result != RECOVERED)
        log_lock_release(&store->lock, store->log);
    return result;
}

static bool take_log_or_one_beside(struct log_store *store, struct reason *why_not)
{
    enum recovery_result result = take_log(store, why_not);
    if (result != RECOVERY_REFUSED)
        return result == RECOVERED;

    struct reason why_beside = *why_not;
    size_t length = strlen(store->log);
    for (int n = 1; result == RECOVERY_REFUSED && n <= MAX_LOGS_BESIDE; n++) {
        snprintf(store->log + length, sizeof store->log - length, ".%d", n);
        result = take_log(store, why_not);
    }
    if (result == RECOVERED)
        SAY("this run writes %s instead, since %s.", store->log, why_beside.text);
    return result == RECOVERED;
}

static bool begin_run(struct log_store *store, const struct node_description *nodes, int node_count,
                      struct reason *why_not)
{
    struct log_state *state = &store->state;
    state->run_start = state->valid;
    state->journals = calloc((size_t)node_count, sizeof *state->journals);
    if (!state->journals)
        return FAIL(why_not, "out of memory");
    state->journal_count = node_count;
    for (int i = 0; i < node_count; i++)
        state->journals[i].rank = nodes[i].rank;
    /* The launch before has had its last node. */
    struct path path;
    unlink(log_file(&path, store->log, LAUNCH_SUFFIX));
    unlink(log_file(&path, store->log, LAUNCH_SUFFIX ".new"));
    log_lock_sweep(store->log, store->held_mutex);
    return log_state_write(state, store->log, why_not);
}

bool log_store_open(struct log_store *store, const char *name, const struct node_description *nodes,
                    int node_count, struct reason *why_not)
{
    store->state = (struct log_state){0};
    if (!log_resolve(name, store->log, why_not) || !take_log_or_one_beside(store, why_not))
        return false;
    if (begin_run(store, nodes, node_count, why_not))
        return true;
    log_store_close(store, false);
    return false;
}

/* Through a fresh descriptor, so that NFS shows what other nodes wrote. */
static bool measure_log(const struct log_store *store, uint64_t *size, struct reason *why_not)
{
    struct stat status;
    int fd = open(store->log, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    bool measured = fd >= 0 && fstat(fd, &status) == 0;
    if (measured)
        *size = (uint64_t)status.st_size;
    else
        reason_set(why_not, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return measured;
}

bool log_store_prepare_merge(struct log_store *store, struct reason *why_not)
{
    uint64_t size, valid_size = store->state.valid * RECORD_SIZE;
    log_lock_renew(&store->lock, store->log);
    if (!measure_log(store, &size, why_not))
        return false;
    if (size < valid_size)
        return FAIL(why_not, "something else has cut it short");
    return size == valid_size || truncate(store->log, (off_t)valid_size) == 0 ||
           FAIL(why_not, "%s", strerror(errno));
}

bool log_store_has_room_for_pointer(const struct log_store *store)
{
    struct path path;
    uint64_t pointer = 0;
    /* At least as long as MPI-IO's name for it, which adds ".shfp" and two numbers. */
    unlink(log_file(&path, store->log, ".probe-for-the-shared-pointer"));
    int fd = open(path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool works = lock_file(fd) && write_fully(fd, &pointer, sizeof pointer, 0) == sizeof pointer;
    works = close(fd) == 0 && works;
    unlink(path.text);
    return works;
}

static void count_merged(struct log_state *state, const uint64_t added[], bool undo)
{
    for (int i = 0; i < state->journal_count; i++) {
        uint64_t change = undo ? -added[i] : added[i];
        state->journals[i].merged += change;
        state->valid += change;
    }
}

static bool holds_valid_records(const struct log_store *store, struct reason *why_not)
{
    uint64_t size;
    return measure_log(store, &size, why_not) &&
           (size == store->state.valid * RECORD_SIZE ||
            FAIL(why_not, "it doesn't have the length that the nodes wrote"));
}

bool log_store_commit(struct log_store *store, const uint64_t added[], struct reason *why_not)
{
    /* If someone has removed the folder, the open journals can still be merged. */
    if (!log_make_folder(store->log, ".d", why_not))
        return false;
    count_merged(&store->state, added, false);
    if (holds_valid_records(store, why_not) && log_state_write(&store->state, store->log, why_not))
        return true;
    count_merged(&store->state, added, true);
    return false;
}

void log_store_close(struct log_store *store, bool all_merged)
{
    if (all_merged)
        log_state_retire(store->log);
    log_state_free(&store->state);
    log_lock_release(&store->lock, store->log);
}
