#include "observe.h"

#include "clock.h"
#include "state/read_rank.h"
#include "terminal.h"
#include "thread_watch.h"

#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* Checks start quickly, so that a counter on a busy call is soon taken off. */
    FIRST_PAUSE_MS = 1,
    LONGEST_PAUSE_MS = 100,
    /* A thread that no counter watches is looked at this often in an interval. */
    LOOKS_WITHOUT_COUNTER = 10,
    /* A rank outside MPI is disturbed no more often than this. */
    LEAST_MS_BETWEEN_LOOKS = 2000,
    /* An interval is drawn out by up to this, for threads that have had no processor time. */
    MAX_EXTENSION_MS = 3000,
    /* A loop that spins on MPI_Test is outside it for a part of the time. */
    LOOKS_FOR_A_POLL = 8
};

struct rank_watch {
    const struct process *process;
    struct rank *first;
    ARRAY_OF(struct thread_watch) threads;
    int64_t latest_look_ms;
};

struct observer {
    struct job *job;
    const struct observation *observation;
    ARRAY_OF(struct rank_watch) ranks;
};

enum depth { CALLS, CALLS_AND_POLLED_QUEUES, QUEUES, ALL };

static int64_t now_ms(clockid_t clock)
{
    return (int64_t)(clock_ns(clock) / NS_PER_MS);
}

static bool is_rank_blocked(const struct rank *rank)
{
    const struct thread *thread = leading_thread(rank);
    return thread && is_blocked(&thread->call);
}

static struct rank *read_open(struct job *job, mpid_process_handle_t *process, enum depth depth)
{
    struct reader reader = reader_start(job, process);
    if (depth != QUEUES)
        read_threads(&reader, depth == ALL);
    if (depth >= QUEUES || (depth == CALLS_AND_POLLED_QUEUES && !is_rank_blocked(reader.rank)))
        read_queues(&reader);
    return reader_finish(&reader);
}

static struct rank *unreadable(struct job *job)
{
    struct rank *rank = rank_new();
    rank->error = rank->requests_error = rank->messages_error = job_string(job, mpid_last_error());
    return rank;
}

static void identify(struct job *job, struct rank *rank, const struct process *process)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    rank->host = job_string(job, host);
    rank->pid = process->pid;
    /* MPI can't tell before MPI_Init has ended, or once MPI_Finalize has begun. */
    if (rank->rank < 0 && process->place.rank < MAX_JOB_SIZE &&
        process->place.size <= MAX_JOB_SIZE) {
        rank->rank = (int)process->place.rank;
        rank->job_size = (int)process->place.size;
    }
}

static void start_watching(struct rank_watch *watch, mpid_process_handle_t *process,
                           struct rank *rank)
{
    watch->first = rank;
    for (size_t i = 0; i < rank->threads.count; i++)
        APPEND(&watch->threads, thread_watch_start(process, rank, &rank->threads.items[i]));
}

static struct rank *look(const struct observer *observer, struct rank_watch *watch,
                         enum depth depth)
{
    mpid_process_handle_t *process = NULL;
    pid_t pid = watch->process->pid;
    if (depth != CALLS)
        progress_step("reading ranks", (size_t)(watch - observer->ranks.items),
                      observer->ranks.count);
    int error = observer->observation->no_stop ? mpid_process_open_running(pid, &process)
                                               : mpid_process_attach(pid, &process);
    struct rank *rank =
        error ? unreadable(observer->job) : read_open(observer->job, process, depth);
    identify(observer->job, rank, watch->process);
    rank->is_gone = error == MPID_ERR_NO_PROCESS && rank->rank >= 0;
    rank->error = rank->is_gone ? NULL : rank->error;
    if (depth == CALLS_AND_POLLED_QUEUES)
        start_watching(watch, process, rank);
    mpid_process_free(process);
    watch->latest_look_ms = now_ms(CLOCK_MONOTONIC);
    return rank;
}

static struct thread *find_thread(const struct rank *rank, pid_t id)
{
    for (size_t i = 0; i < rank->threads.count; i++)
        if (rank->threads.items[i].id == id)
            return &rank->threads.items[i];
    return NULL;
}

static void compare_look(struct rank_watch *watch, const struct rank *rank)
{
    for (size_t i = 0; i < watch->threads.count && !rank->error; i++)
        thread_watch_compare(&watch->threads.items[i],
                             find_thread(rank, watch->threads.items[i].id));
}

/* Returns whether the rank has made progress. */
static bool check_rank(const struct observer *observer, struct rank_watch *watch, bool is_past_half)
{
    bool has_progressed = false, lacks_counter = false;
    for (size_t i = 0; i < watch->threads.count; i++) {
        struct thread_watch *thread = &watch->threads.items[i];
        (is_past_half ? thread_watch_rotate : thread_watch_check)(thread);
        has_progressed |= thread->has_progressed;
        lacks_counter |= thread->first->call.name && !thread->is_counted;
    }
    int64_t period = observer->observation->interval_ms / LOOKS_WITHOUT_COUNTER;
    if (!lacks_counter && period < LEAST_MS_BETWEEN_LOOKS)
        period = LEAST_MS_BETWEEN_LOOKS;
    if (!has_progressed && watch->threads.count > 0 &&
        (lacks_counter || !is_rank_blocked(watch->first)) &&
        now_ms(CLOCK_MONOTONIC) - watch->latest_look_ms >= period) {
        struct rank *rank = look(observer, watch, CALLS);
        compare_look(watch, rank);
        rank_free(rank);
    }
    return has_progressed;
}

/* Returns whether a thread in MPI has yet to show that it can run. */
static bool note_activity(struct observer *observer)
{
    bool is_any_starved = false;
    for (size_t r = 0; r < observer->ranks.count; r++)
        for (size_t i = 0; i < observer->ranks.items[r].threads.count; i++) {
            struct thread_watch *thread = &observer->ranks.items[r].threads.items[i];
            struct schedule now = schedule_of(thread->pid, thread->id);
            thread->activity = activity_between(&thread->schedule, &now);
            is_any_starved |= thread->first->call.name && !thread->has_progressed &&
                              now.state == 'R' && thread->activity == ACTIVITY_STARVED;
        }
    return is_any_starved;
}

/* Returns how long the ranks were watched, or -1 if it gave up. */
static int64_t wait_for_interval(struct observer *observer)
{
    const struct observation *observation = observer->observation;
    int64_t start = now_ms(CLOCK_MONOTONIC), length = observation->interval_ms;
    progress_step("watching the ranks", 0, 0);
    for (int64_t pause = FIRST_PAUSE_MS;;
         pause = 2 * pause > LONGEST_PAUSE_MS ? LONGEST_PAUSE_MS : 2 * pause) {
        enum cue cue = observation->next_cue ? observation->next_cue(observation->data) : CUE_GO_ON;
        start = cue == CUE_HOLD ? now_ms(CLOCK_MONOTONIC) : start;
        int64_t elapsed = now_ms(CLOCK_MONOTONIC) - start;
        size_t progressed = 0;
        for (size_t i = 0; i < observer->ranks.count; i++)
            progressed += check_rank(observer, &observer->ranks.items[i], 2 * elapsed > length);
        if (cue == CUE_STOP || (observation->until_progress && progressed > 0))
            return -1;
        if (progressed == observer->ranks.count && cue != CUE_HOLD)
            return elapsed;
        if (elapsed >= length) {
            if (!note_activity(observer) || length >= observation->interval_ms + MAX_EXTENSION_MS)
                return length;
            length += LONGEST_PAUSE_MS;
        }
        int64_t left = length - elapsed;
        usleep((useconds_t)(left > 0 && left < pause ? left : pause) * 1000);
    }
}

static bool has_slipped_out_of_poll(const struct rank_watch *watch, const struct rank *rank)
{
    for (size_t i = 0; i < watch->threads.count; i++) {
        const struct thread_watch *thread = &watch->threads.items[i];
        const struct thread *now = find_thread(rank, thread->id);
        if (now && !now->call.name && thread->first->call.is_poll && !thread->has_progressed &&
            thread->activity == ACTIVITY_RUNNING)
            return true;
    }
    return false;
}

static struct rank *last_look(const struct observer *observer, struct rank_watch *watch)
{
    struct rank *rank = look(observer, watch, ALL);
    for (int looks = 1; looks < LOOKS_FOR_A_POLL && has_slipped_out_of_poll(watch, rank); looks++) {
        rank_free(rank);
        usleep(FIRST_PAUSE_MS * 1000);
        rank = look(observer, watch, ALL);
    }
    compare_look(watch, rank);
    return rank;
}

static void conclude(struct job *job, struct rank_watch *watch, struct rank *rank)
{
    /* A thread that the first look didn't see is new, or was idle then. */
    for (size_t i = 0; i < rank->threads.count; i++)
        if (rank->threads.items[i].call.name && !watch->first->error)
            rank->threads.items[i].progress = PROGRESS_MADE;
    for (size_t i = 0; i < watch->threads.count; i++) {
        struct thread *thread = find_thread(rank, watch->threads.items[i].id);
        thread_watch_check(&watch->threads.items[i]);
        if (thread)
            thread_watch_conclude(&watch->threads.items[i], job, thread);
    }
}

/* Each counter is a file descriptor, and a node may have hundreds of ranks. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool watch_ranks(struct observer *observer)
{
    struct job *job = observer->job;
    struct rank_watch *watches = observer->ranks.items;
    size_t count = observer->ranks.count, known = job->processes.count;
    allow_many_descriptors();
    for (size_t r = 0; r < count; r++) {
        look(observer, &watches[r], CALLS_AND_POLLED_QUEUES);
        for (size_t i = 0; i < watches[r].threads.count; i++) {
            struct thread_watch *thread = &watches[r].threads.items[i];
            thread->schedule = schedule_of(thread->pid, thread->id);
        }
        for (size_t earlier = 0; earlier < r; earlier++)
            for (size_t i = 0; i < watches[earlier].threads.count; i++)
                thread_watch_check(&watches[earlier].threads.items[i]);
    }
    int64_t length = wait_for_interval(observer), end = now_ms(CLOCK_REALTIME);
    if (length < 0)
        return false;
    for (size_t r = 0; r < count; r++)
        APPEND(&job->processes, last_look(observer, &watches[r]));
    /* Counters are read after every look, so what a rank waited for was true while it was read. */
    for (size_t r = 0; r < count; r++) {
        struct rank *rank = job->processes.items[known + r];
        conclude(job, &watches[r], rank);
        rank->watched_from = end - length;
        rank->watched_to = end;
    }
    return true;
}

bool observe_processes(struct job *job, const process_array *processes,
                       const struct observation *observation)
{
    struct observer observer = {.job = job, .observation = observation};
    for (size_t i = 0; i < processes->count; i++)
        APPEND(&observer.ranks, (struct rank_watch){.process = &processes->items[i]});
    bool is_done = observation->interval_ms == 0 || watch_ranks(&observer);
    for (size_t r = 0; r < observer.ranks.count; r++) {
        struct rank_watch *watch = &observer.ranks.items[r];
        if (observation->interval_ms == 0)
            APPEND(&job->processes,
                   look(&observer, watch, observation->queues_only ? QUEUES : ALL));
        for (size_t i = 0; i < watch->threads.count; i++)
            thread_watch_end(&watch->threads.items[i]);
        free(watch->threads.items);
        rank_free(watch->first);
    }
    free(observer.ranks.items);
    return is_done;
}

void observe_core(struct job *job, const char *path, bool queues_only)
{
    mpid_process_handle_t *process = NULL;
    struct rank *rank = mpid_process_open_core(path, &process)
                            ? unreadable(job)
                            : read_open(job, process, queues_only ? QUEUES : ALL);
    rank->host = job_string(job, path);
    mpid_process_free(process);
    APPEND(&job->processes, rank);
}
