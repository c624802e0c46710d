#include "thread_watch.h"

enum { TESTS_AT_ONCE = 2 };

static const char *const test_calls[TEST_CALL_COUNT] = {"PMPI_Test", "PMPI_Testall", "PMPI_Testany",
                                                        "PMPI_Testsome"};

static mpid_address_t entry_of(mpid_process_handle_t *process, const char *function)
{
    mpid_address_t address = 0;
    mpid_process_find_mpi_function(process, function, &address);
    return address;
}

/* Returns whether it watches any. */
static bool count_completions(struct thread_watch *watch, const request_array *requests,
                              bool receives_only, int most)
{
    for (size_t i = 0; i < requests->count && watch->progress.count < most; i++) {
        const struct request *request = &requests->items[i];
        if (receives_only ? is_pending(request, MPID_REQUEST_RECEIVE)
                          : !(request->flags & MPID_REQUEST_INFO_COMPLETE))
            count_writes(&watch->progress, watch->id, request->completion);
    }
    return watch->progress.count > 0;
}

/* A loop of probes has no request to watch, but it follows a probe's success with a receive. */
static bool count_receives(struct thread_watch *watch, mpid_process_handle_t *process)
{
    static const char *const receives[] = {"PMPI_Recv", "PMPI_Irecv", "PMPI_Mrecv", "PMPI_Imrecv"};
    for (size_t i = 0; i < sizeof receives / sizeof *receives; i++)
        count_executions(&watch->progress, watch->id, entry_of(process, receives[i]));
    return watch->progress.count == sizeof receives / sizeof *receives;
}

static void count_tests(struct thread_watch *watch)
{
    for (int i = watch->first_test; i < watch->first_test + TESTS_AT_ONCE; i++)
        if (!count_executions(&watch->tests, watch->id, watch->test_entries[i]))
            return;
}

struct thread_watch thread_watch_start(mpid_process_handle_t *process, const struct rank *rank,
                                       const struct thread *thread)
{
    const struct call *call = &thread->call;
    struct thread_watch watch = {.pid = rank->pid, .id = (pid_t)thread->id, .first = thread};
    if (call->name && !call->is_poll) {
        watch.is_counted = count_executions(&watch.progress, watch.id, call->return_address);
    } else if (call->name) {
        watch.polls_with = call->name;
        watch.is_counted = call->kind == MPID_CALL_RECEIVE
                               ? count_receives(&watch, process)
                               : count_completions(&watch, &call->requests, false, MAX_COUNTERS);
    } else if (thread == leading_thread(rank) &&
               count_completions(&watch, &rank->requests, true, MAX_COUNTERS - TESTS_AT_ONCE)) {
        watch.is_counted = true;
        for (int i = 0; i < TEST_CALL_COUNT; i++)
            watch.test_entries[i] = entry_of(process, test_calls[i]);
        count_tests(&watch);
    }
    return watch;
}

void thread_watch_check(struct thread_watch *watch)
{
    int test = counters_first_hit(&watch->tests);
    if (test >= 0) {
        watch->polls_with = test_calls[watch->first_test + test] + strlen("P");
        counters_close(&watch->tests);
    }
    watch->has_progressed |= counters_first_hit(&watch->progress) >= 0;
    if (watch->has_progressed)
        thread_watch_end(watch);
}

void thread_watch_rotate(struct thread_watch *watch)
{
    thread_watch_check(watch);
    if (watch->tests.count == 0 || watch->first_test > 0)
        return;
    counters_close(&watch->tests);
    watch->first_test = TESTS_AT_ONCE;
    count_tests(watch);
}

static bool is_same_call(const struct call *a, const struct call *b)
{
    if (a->return_address != b->return_address || a->requests.count != b->requests.count)
        return false;
    for (size_t i = 0; i < a->requests.count; i++) {
        const struct request *x = &a->requests.items[i], *y = &b->requests.items[i];
        bool are_known = x->peer != MPID_UNKNOWN && y->peer != MPID_UNKNOWN &&
                         x->tag != MPID_UNKNOWN && y->tag != MPID_UNKNOWN;
        if (are_known && (x->peer != y->peer || x->tag != y->tag))
            return false;
    }
    return true;
}

void thread_watch_compare(struct thread_watch *watch, const struct thread *thread)
{
    const struct call *first = &watch->first->call;
    if (!thread)
        watch->has_progressed |= first->name != NULL;
    else if (is_blocked(first) != is_blocked(&thread->call))
        watch->has_progressed = true;
    else if (is_blocked(first))
        watch->has_progressed |= !is_same_call(first, &thread->call);
}

void thread_watch_conclude(const struct thread_watch *watch, struct job *job, struct thread *thread)
{
    thread->activity = watch->activity;
    thread->progress = watch->has_progressed ? PROGRESS_MADE
                       : watch->is_counted   ? PROGRESS_NONE
                                             : PROGRESS_NONE_SEEN;
    /* A thread that computes between its tests isn't waiting. */
    if (!thread->call.name && !watch->has_progressed && watch->activity == ACTIVITY_ASLEEP)
        thread->polls_with = job_string(job, watch->polls_with);
}

void thread_watch_end(struct thread_watch *watch)
{
    counters_close(&watch->progress);
    counters_close(&watch->tests);
}
