#include "tracer.h"

#include "array.h"
#include "clock.h"
#include "error.h"
#include "procfs.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { DEADLINE_SECONDS = 3, FIRST_PAUSE_NS = 20000, LONGEST_PAUSE_NS = 5000000 };

struct tracee {
    pid_t thread;
    /* One that it was about to take when it stopped, or 0. */
    int signal_number;
};

struct tracer {
    pid_t pid;
    struct tracee *items;
    size_t count, capacity;
    struct threads stopped;
    pthread_t thread;
    sem_t attached, may_detach;
    int error;
    struct reason why;
};

static bool is_seized(const struct tracer *tracer, pid_t thread)
{
    for (size_t i = 0; i < tracer->count; i++)
        if (tracer->items[i].thread == thread)
            return true;
    return false;
}

static bool seize_if_new(void *data, pid_t thread)
{
    struct tracer *tracer = data;
    if (is_seized(tracer, thread))
        return true;
    if (!ARRAY_MAKE_ROOM(tracer)) {
        tracer->error = OUT_OF_MEMORY();
    } else if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0) {
        tracer->items[tracer->count++] = (struct tracee){thread, 0};
        ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
    } else if (errno != ESRCH && !procfs_thread_has_ended(thread)) {
        tracer->error = procfs_explain_denial(thread, tracer->pid);
    }
    return !tracer->error;
}

/* This request succeeds only for a thread that has stopped. */
static bool has_stopped(struct tracee *tracee)
{
    siginfo_t stop;
    if (ptrace(PTRACE_GETSIGINFO, tracee->thread, NULL, &stop) != 0)
        return false;
    tracee->signal_number = stop.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : stop.si_signo;
    return true;
}

static int await_stop(const struct tracer *tracer, struct tracee *tracee, uint64_t deadline_ns)
{
    struct timespec pause = {.tv_nsec = FIRST_PAUSE_NS};
    while (!has_stopped(tracee) && !procfs_thread_has_ended(tracee->thread)) {
        if (monotonic_ns() > deadline_ns)
            return ERROR(
                MPID_ERR_TIMEOUT,
                "thread %d of process %d (state %c) did not stop within %d s; read without "
                "stopping (--no-stop)",
                tracee->thread, tracer->pid, procfs_thread_state(tracee->thread), DEADLINE_SECONDS);
        nanosleep(&pause, NULL);
        if (pause.tv_nsec < LONGEST_PAUSE_NS)
            pause.tv_nsec += pause.tv_nsec / 2;
    }
    return MPID_SUCCESS;
}

/* A listing can miss a thread whose creator ends meanwhile, so the count has the last word. */
static bool holds_every_thread(const struct tracer *tracer)
{
    pid_t first = procfs_first_thread(tracer->pid);
    bool first_has_ended = !is_seized(tracer, first) && procfs_thread_has_ended(first);
    return procfs_thread_count(tracer->pid) <= (long)tracer->count + first_has_ended;
}

static void stop_all(struct tracer *tracer)
{
    uint64_t deadline_ns = monotonic_ns() + DEADLINE_SECONDS * NS_PER_SECOND;
    while (!tracer->error && !holds_every_thread(tracer)) {
        size_t known = tracer->count;
        procfs_visit_threads(tracer->pid, seize_if_new, tracer);
        for (size_t i = known; i < tracer->count && !tracer->error; i++)
            tracer->error = await_stop(tracer, &tracer->items[i], deadline_ns);
        if (!tracer->error && monotonic_ns() > deadline_ns)
            tracer->error =
                ERROR(MPID_ERR_TIMEOUT, "the threads of process %d did not all stop within %d s",
                      tracer->pid, DEADLINE_SECONDS);
    }
}

static void read_registers(struct tracer *tracer)
{
    for (size_t i = 0; i < tracer->count && !tracer->error; i++) {
        uint64_t words[64];
        struct iovec buffer = {words, sizeof words};
        mpid_registers_t registers;
        pid_t thread = tracer->items[i].thread;
        if (ptrace(PTRACE_GETREGSET, thread, (long)NT_PRSTATUS, &buffer) == 0 &&
            registers_from_kernel(words, buffer.iov_len, &registers) &&
            !threads_add(&tracer->stopped, thread, &registers))
            tracer->error = OUT_OF_MEMORY();
    }
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *trace(void *data)
{
    struct tracer *tracer = data;
    stop_all(tracer);
    read_registers(tracer);
    tracer->why = *last_error();
    sem_post(&tracer->attached);
    wait_for(&tracer->may_detach);
    for (size_t i = 0; i < tracer->count; i++)
        if (has_stopped(&tracer->items[i]))
            ptrace(PTRACE_DETACH, tracer->items[i].thread, NULL,
                   (long)tracer->items[i].signal_number);
    return NULL;
}

static int start_thread(struct tracer *tracer)
{
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int error = pthread_create(&tracer->thread, NULL, trace, tracer);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return error;
}

int tracer_stop_process(pid_t pid, struct tracer **result)
{
    struct tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer)
        return OUT_OF_MEMORY();
    tracer->pid = pid;
    sem_init(&tracer->attached, 0, 0);
    sem_init(&tracer->may_detach, 0, 0);
    int error = start_thread(tracer);
    if (error) {
        free(tracer);
        return ERROR(MPID_ERR_NO_MEMORY, "can't start a thread to attach from: %s",
                     strerror(error));
    }
    wait_for(&tracer->attached);
    error = tracer->error;
    if (error) {
        *last_error() = tracer->why;
        tracer_release(tracer);
    } else {
        *result = tracer;
    }
    return error;
}

const struct threads *tracer_threads(const struct tracer *tracer)
{
    return &tracer->stopped;
}

void tracer_release(struct tracer *tracer)
{
    if (!tracer)
        return;
    sem_post(&tracer->may_detach);
    pthread_join(tracer->thread, NULL);
    sem_destroy(&tracer->attached);
    sem_destroy(&tracer->may_detach);
    free(tracer->stopped.items);
    free(tracer->items);
    free(tracer);
}
