#include "merge.h"

#include "agreement.h"
#include "clock.h"
#include "log/lock/file_locks.h"
#include "log/recovery.h"
#include "log_writer.h"
#include "message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEADER = 0,
    CHUNK_RECORDS = 4096,
    /* A quarter of the 1% that is promised, since the next merge may be the slowest so far. */
    RUN_TIME_PER_MERGE_TIME = 400,
};
#define MIN_MERGE_INTERVAL_NS NS_PER_SECOND

/* What the leader tells the others before a merge. */
struct plan {
    bool go;
    bool has_room_for_pointer;
    uint64_t first_record;
};

static bool leader_says(const struct merger *merger, bool answer)
{
    int value = answer;
    MPI_Bcast(&value, 1, MPI_INT, LEADER, merger->monitors);
    return value;
}

static void gather_nodes(struct merger *merger, const struct node_description *node)
{
    MPI_Gather(node, sizeof *node, MPI_BYTE, merger->nodes, sizeof *node, MPI_BYTE, LEADER,
               merger->monitors);
}

static bool open_store(struct merger *merger, const char *log_name,
                       const struct node_description *node, struct reason *why_not)
{
    if (merger->leads) {
        merger->nodes = calloc((size_t)merger->monitor_count, sizeof *merger->nodes);
        merger->added = calloc((size_t)merger->monitor_count, sizeof *merger->added);
    }
    if (!leader_says(merger, merger->nodes && merger->added))
        return FAIL(why_not, "out of memory");
    gather_nodes(merger, node);
    return leader_says(merger,
                       merger->leads && log_store_open(&merger->store, log_name, merger->nodes,
                                                       merger->monitor_count, why_not));
}

static void let_go(struct merger *merger)
{
    free(merger->nodes);
    text_free(&merger->job);
    free(merger->added);
    MPI_Comm_free(&merger->monitors);
}

bool merger_open(struct merger *merger, MPI_Comm monitors, const char *log_name,
                 const struct node_description *node)
{
    int rank;
    struct reason why;
    MPI_Comm_rank(monitors, &rank);
    *merger = (struct merger){.monitors = monitors, .leads = rank == LEADER};
    MPI_Comm_size(monitors, &merger->monitor_count);
    if (!open_store(merger, log_name, node, &why)) {
        if (merger->leads)
            SAY("nothing is logged: %s. Name a log in a folder that you can write.", why.text);
        let_go(merger);
        return false;
    }
    memcpy(merger->log, merger->store.log, sizeof merger->log);
    MPI_Bcast(merger->log, sizeof merger->log, MPI_CHAR, LEADER, monitors);
    merger->run_start = merger->store.state.run_start;
    MPI_Bcast(&merger->run_start, 1, MPI_UINT64_T, LEADER, monitors);
    merger->opened_ns = monotonic_ns();
    return true;
}

static void write_run_line(struct merger *merger)
{
    struct run_description run = {merger->run_start, program_invocation_short_name, &merger->job,
                                  merger->nodes,     merger->monitor_count,         0};
    metadata_write_run(merger->log, &run, &merger->place);
}

void merger_describe_run(struct merger *merger, char *const command[], int ranks)
{
    if (!merger->leads)
        return;
    metadata_describe_job(&merger->job, command, ranks, NULL);
    write_run_line(merger);
}

void merger_describe_end(struct merger *merger, const struct node_description *node)
{
    gather_nodes(merger, node);
    if (merger->leads)
        write_run_line(merger);
}

void merger_start(struct merger *merger, struct journal *journal)
{
    MPI_Comm_split(merger->monitors, journal->file.is_held ? 0 : MPI_UNDEFINED, 0,
                   &merger->writers);
}

static struct plan agree_on_plan(struct merger *merger, struct reason *why_not)
{
    struct plan plan = {0};
    if (merger->leads) {
        plan.go = log_store_prepare_merge(&merger->store, why_not);
        plan.has_room_for_pointer = log_store_has_room_for_pointer(&merger->store);
        plan.first_record = merger->store.state.valid;
    }
    MPI_Bcast(&plan, sizeof plan, MPI_BYTE, LEADER, merger->monitors);
    return plan;
}

/* Returns how many of this monitor's `wanted` records it handed to the writer. */
static uint64_t write_chunks(const struct merger *merger, struct log_writer *writer,
                             struct journal *journal, uint64_t wanted)
{
    uint64_t most, taken = 0;
    MPI_Allreduce(&wanted, &most, 1, MPI_UINT64_T, MPI_MAX, merger->writers);
    struct record *chunk = malloc(CHUNK_RECORDS * sizeof *chunk);
    for (uint64_t round = 0; round * CHUNK_RECORDS < most; round++) {
        size_t count = wanted - taken < CHUNK_RECORDS ? wanted - taken : CHUNK_RECORDS;
        if (!chunk || !journal_read(journal, merger->merged + taken, count, chunk))
            count = 0;
        log_writer_add(writer, chunk, (int)count);
        taken += count;
    }
    free(chunk);
    return taken;
}

static bool write_log(const struct merger *merger, const struct plan *plan, struct journal *journal,
                      bool is_last, uint64_t *taken, struct reason *why_not)
{
    /* With no locks MPI_File_write_ordered aborts, and with no room for its pointer it hangs. */
    bool ordered =
        all_agree(merger->writers, plan->has_room_for_pointer && lock_file(journal_fd(journal)));
    struct log_writer writer;
    if (!log_writer_open(&writer, merger->writers, merger->log, plan->first_record, ordered,
                         why_not))
        return false;
    uint64_t pending = journal->records - merger->merged;
    uint64_t wanted = is_last || pending < CHUNK_RECORDS ? pending : CHUNK_RECORDS;
    *taken = write_chunks(merger, &writer, journal, wanted);
    return log_writer_close(&writer, is_last, why_not);
}

static bool merge(struct merger *merger, struct journal *journal, bool is_last,
                  struct reason *why_not)
{
    reason_set(why_not, "another node can't write it");
    struct plan plan = agree_on_plan(merger, why_not);
    if (!plan.go)
        return false;
    uint64_t taken = 0;
    bool written = merger->writers == MPI_COMM_NULL ||
                   write_log(merger, &plan, journal, is_last, &taken, why_not);
    if (!all_agree(merger->monitors, written))
        return false;

    MPI_Gather(&taken, 1, MPI_UINT64_T, merger->added, 1, MPI_UINT64_T, LEADER, merger->monitors);
    if (!leader_says(merger,
                     merger->leads && log_store_commit(&merger->store, merger->added, why_not)))
        return false;
    merger->merged += taken;
    return true;
}

static void report_failure(struct merger *merger, struct reason *why)
{
    if (!merger->leads)
        return;
    if (!merger->has_failed)
        say_merge_failed(merger->log, why);
    merger->has_failed = true;
    /* For readers that know nothing of the state. */
    log_store_prepare_merge(&merger->store, why);
}

static void schedule_next(struct merger *merger, uint64_t started_ns)
{
    uint64_t now_ns = monotonic_ns(), cost_ns = now_ns - started_ns;
    merger->spent_ns += cost_ns;
    if (cost_ns > merger->slowest_ns)
        merger->slowest_ns = cost_ns;
    uint64_t affordable_ns =
        merger->opened_ns + RUN_TIME_PER_MERGE_TIME * (merger->spent_ns + merger->slowest_ns);
    uint64_t earliest_ns = now_ns + MIN_MERGE_INTERVAL_NS;
    merger->next_due_ns = affordable_ns > earliest_ns ? affordable_ns : earliest_ns;
}

void merger_merge_if_due(struct merger *merger, struct journal *journal)
{
    struct reason why;
    uint64_t started_ns = monotonic_ns();
    if (!leader_says(merger, !merger->has_failed && started_ns >= merger->next_due_ns))
        return;
    if (!merge(merger, journal, false, &why))
        report_failure(merger, &why);
    schedule_next(merger, started_ns);
}

void merger_merge_all(struct merger *merger, struct journal *journal)
{
    struct reason why;
    if (merge(merger, journal, true, &why))
        reason_set(&why, "a node can't read its journal back");
    merger->all_merged = all_agree(merger->monitors, merger->merged == journal->records);
    if (!merger->all_merged)
        report_failure(merger, &why);
}

void merger_close(struct merger *merger)
{
    MPI_Barrier(merger->monitors);
    if (merger->writers != MPI_COMM_NULL)
        MPI_Comm_free(&merger->writers);
    if (merger->leads)
        log_store_close(&merger->store, merger->all_merged);
    let_go(merger);
}
