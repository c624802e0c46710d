#include "shared_run.h"

#include "clock.h"
#include "hash.h"
#include "log/log_store.h"
#include "log/recovery.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far longer than a merge of a day's journal. A holder that takes this long is stopped, or dead. */
#define HOLDER_PATIENCE_NS (60 * NS_PER_SECOND)
#define SHORT_WAIT_NS (100 * NS_PER_MS)
/* For the command before, in a script that each rank runs. */
#define EARLIER_RUN_PATIENCE_NS (3 * NS_PER_SECOND)

enum { SHORTEST_PAUSE_US = 500, LONGEST_PAUSE_US = 200000 };

/* A launch of one rank has no other monitor, so it needs neither the mutex nor the launch file. */
static bool is_alone(const struct shared_run *run)
{
    return run->launch.size == 1;
}

static bool save_launch(struct shared_run *run, struct reason *why_not)
{
    return is_alone(run) || launch_file_write(&run->file, run->log, why_not);
}

/* The reason for a busy mutex names its holder, and so shows whether the queue is moving. */
static bool take_mutex(struct shared_run *run, struct reason *why_not)
{
    uint64_t started_ns = monotonic_ns(), pause_us = SHORTEST_PAUSE_US;
    while (!is_alone(run)) {
        run->mutex = (struct log_lock){.mutex_of = run->launch.id};
        enum log_lock_result result = log_lock_take(&run->mutex, run->named_log, why_not);
        if (result == LOG_LOCK_TAKEN || result == LOG_LOCK_FAILED) {
            run->holder = 0;
            return result == LOG_LOCK_TAKEN;
        }
        uint64_t now_ns = monotonic_ns(), holder = hash_text(HASH_START, why_not->text);
        if (holder != run->holder)
            run->holder_seen_ns = now_ns;
        run->holder = holder;
        if (now_ns - run->holder_seen_ns > HOLDER_PATIENCE_NS)
            return FAIL(why_not, "another node has been changing %s for a minute", run->named_log);
        if (now_ns - started_ns > SHORT_WAIT_NS)
            run->while_waiting(run->context);
        /* At random, so that nodes which start together don't keep colliding. */
        usleep((useconds_t)(unique_id() % pause_us));
        pause_us += pause_us < LONGEST_PAUSE_US ? pause_us / 4 : 0;
    }
    return true;
}

static void release_mutex(struct shared_run *run)
{
    if (!is_alone(run))
        log_lock_release(&run->mutex, run->named_log);
}

static uint64_t records_in(const char *log)
{
    struct stat status;
    return stat(log, &status) == 0 ? (uint64_t)status.st_size / RECORD_SIZE : 0;
}

static bool any_is_running(const struct launch_file *file)
{
    for (uint32_t i = 0; i < file->header.node_count; i++)
        if (file->descriptions[i].stage == NODE_IS_RUNNING)
            return true;
    return false;
}

static bool any_may_be_alive(const struct launch_file *file, const char *log)
{
    for (uint32_t i = 0; i < file->header.node_count; i++)
        if (file->descriptions[i].stage == NODE_IS_RUNNING &&
            !log_owner_is_gone(log, file->nodes[i].owner))
            return true;
    return false;
}

/* Puts this node into the launch's file in memory, and then into the run's line. */
static bool describe(struct shared_run *run)
{
    struct launch_file *file = &run->file;
    if (!launch_file_put(file, run->description, &run->self))
        return false;
    rank_set_add(&file->ranks, run->launch.rank);
    rank_set_add_all(&file->ranks, run->ranks);
    if (file->nodes[0].key == run->self.key && !run->resumes) {
        snprintf(file->header.program, sizeof file->header.program, "%s", run->program);
        file->job.length = 0;
        text_add(&file->job, run->job->data, run->job->length);
    }
    struct run_description line = {
        file->header.first_record, file->header.program,         &file->job,
        file->descriptions,        (int)file->header.node_count, rank_set_count(&file->ranks)};
    metadata_write_run(run->log, &line, &file->header.place);
    return true;
}

static bool publish(struct shared_run *run, struct reason *why_not)
{
    return describe(run) ? save_launch(run, why_not) : FAIL(why_not, "out of memory");
}

bool shared_run_refresh(struct shared_run *run)
{
    struct launch_file latest;
    bool is_ours = launch_file_read(&latest, run->log) && latest.header.run == run->file.header.run;
    launch_file_free(is_ours ? &run->file : &latest);
    if (is_ours)
        run->file = latest;
    return is_ours;
}

bool shared_run_has_node(const struct shared_run *run, int rank)
{
    for (uint32_t i = 0; i < run->file.header.node_count; i++)
        if (run->file.descriptions[i].rank == rank)
            return true;
    return false;
}

static bool open_run(struct shared_run *run, struct reason *why_not)
{
    struct log_store store = {.lock = {.run = unique_id(), .command = run->command},
                              .held_mutex = run->launch.id};
    if (!log_store_open(&store, run->named_log, run->description, 1, why_not))
        return false;
    memcpy(run->log, store.log, sizeof run->log);
    run->self.owner = store.lock.number;
    run->file.header = (struct launch_header){.launch = run->launch.id,
                                              .run = store.lock.run,
                                              .first_record = store.state.run_start,
                                              .log_was_new = store.is_new,
                                              .last_owner = store.lock.number};
    if (!publish(run, why_not)) {
        log_store_close(&store, true);
        return false;
    }
    run->owner = store.lock;
    log_state_free(&store.state);
    return true;
}

enum verdict { ANOTHER_RUN, OUR_RUN, ENDING_RUN };

/* ENDING_RUN is an earlier command's run in the same launch, which should soon let go. */
static enum verdict judge(const struct shared_run *run)
{
    const struct launch_file *file = &run->file;
    if (file->header.launch != run->launch.id)
        return ANOTHER_RUN;
    int index = launch_file_find(file, run->self.key);
    bool is_taken = rank_set_has(&file->ranks, run->launch.rank) ||
                    (index >= 0 && file->descriptions[index].stage == NODE_IS_RUNNING);
    if (!any_is_running(file))
        return !is_taken && records_in(run->log) == file->header.last_record ? OUR_RUN
                                                                             : ANOTHER_RUN;
    if (!any_may_be_alive(file, run->log))
        return ANOTHER_RUN;
    return !is_taken ? OUR_RUN : run->launch.is_named ? ENDING_RUN : ANOTHER_RUN;
}

/* Looks in the named log and in those beside it. For OUR_RUN it sets `log` and `file`. */
static enum verdict find_run(struct shared_run *run)
{
    enum verdict found = ANOTHER_RUN;
    size_t length = strlen(run->named_log);
    memcpy(run->log, run->named_log, sizeof run->log);
    for (int n = 1; n <= MAX_LOGS_BESIDE && (n == 1 || access(run->log, F_OK) == 0); n++) {
        enum verdict verdict = launch_file_read(&run->file, run->log) ? judge(run) : ANOTHER_RUN;
        if (verdict == OUR_RUN)
            return verdict;
        launch_file_free(&run->file);
        found = verdict == ENDING_RUN ? verdict : found;
        snprintf(run->log + length, sizeof run->log - length, ".%d", n);
    }
    return found;
}

/* False if another job has taken the log since the run's last node left. */
static bool become_owner(struct shared_run *run)
{
    struct reason unused;
    const struct launch_header *header = &run->file.header;
    run->owner = (struct log_lock){.run = header->run,
                                   .command = run->command,
                                   .number = any_is_running(&run->file) ? header->last_owner : 0};
    if (log_lock_take(&run->owner, run->log, &unused) != LOG_LOCK_TAKEN)
        return false;
    if (shared_run_refresh(run))
        return true;
    log_lock_release(&run->owner, run->log);
    return false;
}

static bool enter_run(struct shared_run *run, struct reason *why_not)
{
    int index = launch_file_find(&run->file, run->self.key);
    run->resumes = index >= 0;
    if (run->resumes) {
        *run->description = run->file.descriptions[index];
        run->description->stage = NODE_IS_RUNNING;
        run->self = run->file.nodes[index];
    }
    run->self.owner = run->file.header.last_owner = run->owner.number;
    /* The journal is listed first: a node that is listed as running keeps the run open. */
    return list_journal(run->log, run->description->rank, run->description->rank, why_not) &&
           publish(run, why_not);
}

bool shared_run_join(struct shared_run *run, const char *log_name, struct reason *why_not)
{
    if (!log_resolve(log_name, run->named_log, why_not))
        return false;
    enum verdict verdict;
    for (uint64_t deadline_ns = monotonic_ns() + EARLIER_RUN_PATIENCE_NS;; usleep(10000)) {
        if (!take_mutex(run, why_not))
            return false;
        verdict = find_run(run);
        if (verdict != ENDING_RUN || monotonic_ns() > deadline_ns)
            break;
        release_mutex(run);
    }
    bool is_owner = verdict == OUR_RUN && become_owner(run);
    if (!is_owner)
        launch_file_free(&run->file);
    bool joined = is_owner ? enter_run(run, why_not) : open_run(run, why_not);
    release_mutex(run);
    return joined;
}

bool shared_run_lock(struct shared_run *run, struct reason *why_not)
{
    if (!take_mutex(run, why_not))
        return false;
    shared_run_refresh(run);
    /* If someone has removed the folder, the open journal can still be merged. */
    if (log_make_folder(run->log, ".d", why_not))
        return true;
    release_mutex(run);
    return false;
}

void shared_run_unlock(struct shared_run *run)
{
    struct reason unused;
    publish(run, &unused);
    release_mutex(run);
}

static bool all_have_withdrawn(const struct launch_file *file)
{
    for (uint32_t i = 0; i < file->header.node_count; i++)
        if (!file->nodes[i].has_withdrawn)
            return false;
    return true;
}

static bool discard_run(struct shared_run *run)
{
    const struct launch_header *header = &run->file.header;
    if (truncate(run->log, (off_t)(header->first_record * RECORD_SIZE)) != 0)
        return false;
    metadata_remove_run(run->log, &header->place);
    for (uint32_t i = 0; i < header->node_count; i++)
        node_files_remove(run->log, header->first_record, run->file.descriptions[i].rank);
    if (header->log_was_new && header->first_record == 0)
        unlink(run->log);
    return true;
}

static void close_run(struct shared_run *run)
{
    struct path path;
    struct reason unused;
    struct launch_file *file = &run->file;
    bool is_discarded = all_have_withdrawn(file) && discard_run(run);
    if (is_discarded || all_journals_are_merged(run->log))
        log_state_retire(run->log);
    file->header.last_record = records_in(run->log);
    /* A launch with no name can't be told from the next one, once its nodes have all ended. */
    bool has_ranks_to_come =
        run->launch.is_named && rank_set_count(&file->ranks) != run->launch.size;
    if (is_discarded || !has_ranks_to_come || !save_launch(run, &unused))
        unlink(log_file(&path, run->log, LAUNCH_SUFFIX));
    run->owner.number = file->header.last_owner;
    log_lock_release(&run->owner, run->log);
}

bool shared_run_leave(struct shared_run *run, struct node_files *files, struct reason *why_not)
{
    if (!shared_run_lock(run, why_not))
        return false;
    bool merged = merge_journal(&files->journal, &run->merged, run->is_synced, why_not) ||
                  files->journal.records == 0;
    /* NFS can't remove a file that is open. */
    node_files_close(files);
    descriptor_close(&run->owner.file);
    run->description->stage = NODE_HAS_ENDED;
    struct reason unused;
    if (describe(run) && !any_is_running(&run->file))
        close_run(run);
    else
        save_launch(run, &unused);
    release_mutex(run);
    return merged;
}
