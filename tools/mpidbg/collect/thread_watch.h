/* Tells whether one thread makes progress in MPI between two looks. */
#ifndef MPIDBG_TOOL_THREAD_WATCH_H
#define MPIDBG_TOOL_THREAD_WATCH_H

#include "counters.h"

enum { TEST_CALL_COUNT = 4 };

struct thread_watch {
    pid_t pid, id;
    /* The thread as it was at the first look. */
    const struct thread *first;
    /* Any hit of these is progress: a return, or the completion of a request that it polls. */
    struct counters progress;
    bool is_counted, has_progressed;
    /* For a thread outside MPI: the entries of MPI_Test and its like, two at a time. */
    struct counters tests;
    mpid_address_t test_entries[TEST_CALL_COUNT];
    int first_test;
    const char *polls_with;
    struct schedule schedule;
    enum activity activity;
};

/* The process must be stopped. The rank is as it was just read, and must outlast the watch. */
struct thread_watch thread_watch_start(mpid_process_handle_t *process, const struct rank *rank,
                                       const struct thread *thread);

/* Reads the counters. A hit costs the thread some microseconds, so those that were hit end. */
void thread_watch_check(struct thread_watch *watch);
/* Moves on to the other two test calls. */
void thread_watch_rotate(struct thread_watch *watch);
/* Notes a later look. `thread` is NULL if it has ended. */
void thread_watch_compare(struct thread_watch *watch, const struct thread *thread);

/* Sets the thread's progress and activity. */
void thread_watch_conclude(const struct thread_watch *watch, struct job *job,
                           struct thread *thread);
void thread_watch_end(struct thread_watch *watch);

#endif
