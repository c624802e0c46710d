#include "profiler.h"

#include "cancellation.h"
#include "clock.h"
#include "counts.h"
#include "errors.h"
#include "host_state.h"
#include "output/held_signals.h"
#include "pages.h"
#include "profile_file.h"
#include "sampler/sampler.h"
#include "sampler/signal_stack.h"
#include "sampler/tick_handler.h"
#include "samples.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The wait between writes doubles up to the longest, so a job that is killed early has one too. */
enum { FIRST_WAIT_SECONDS = 1, LONGEST_WAIT_SECONDS = 8, WRITER_STACK_BYTES = 1 << 20 };

/* A forked child that execs before it has used this much is only on its way to another program. */
#define LAUNCH_CPU_NS (20 * NS_PER_MS)

#define LONGEST_WRITE_NS (30 * NS_PER_SECOND)

enum file_state { FILE_IDLE, FILE_BEING_WRITTEN, FILE_BEFORE_EXEC, FILE_FINAL };

static struct {
    pid_t process;
    bool counts, is_forked;
    thread_creator *create_thread;
    _Atomic enum file_state file;
    /* Of the write in progress. */
    const char *cause;

    /* The process ends with its last thread, so the writer must not outlive the program's. */
    atomic_long live_threads;
    pthread_key_t thread_key;
    atomic_bool has_writer;
    pthread_t writer;
    sem_t writer_stop;
} profiler;

/* Writing */

/* An exec may fail, and meanwhile another thread may end the process. */
static enum file_state state_after(const char *cause)
{
    return !cause ? FILE_IDLE : strcmp(cause, "exec") == 0 ? FILE_BEFORE_EXEC : FILE_FINAL;
}

/*
 * False once the last profile is written. It gives up in the end, as a signal handler may have
 * interrupted code whose lock the writer waits for.
 */
static bool claim_file(bool is_ending)
{
    enum file_state state = FILE_IDLE;
    uint64_t deadline_ns = monotonic_ns() + LONGEST_WRITE_NS;
    while (!atomic_compare_exchange_strong(&profiler.file, &state, FILE_BEING_WRITTEN)) {
        if (state == FILE_BEFORE_EXEC && is_ending)
            continue;
        if (state == FILE_FINAL || state == FILE_BEFORE_EXEC || monotonic_ns() > deadline_ns)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
        state = FILE_IDLE;
    }
    return true;
}

/* The C library's call would leave the tick unblocked, by way of the preload library. */
static void change_signal_mask(int how, const sigset_t *mask, sigset_t *old)
{
    syscall(SYS_rt_sigprocmask, how, mask, old, NSIG / 8);
}

static void write_claimed_file(void)
{
    profile_file_write(profiler.cause);
}

static void write_profile(const char *cause)
{
    /* A handler that ended the process in here would wait for its own thread. */
    sigset_t held = signals_held_in_a_write(), hosts;
    int host_errno = errno;
    int cancel_state = cancellation_hold();
    change_signal_mask(SIG_BLOCK, &held, &hosts);
    if (claim_file(cause != NULL)) {
        profiler.cause = cause;
        signal_stack_call_with_room(write_claimed_file);
        profiler.file = state_after(cause);
    }
    change_signal_mask(SIG_SETMASK, &hosts, NULL);
    cancellation_restore(cancel_state);
    errno = host_errno;
}

static void finish(const char *cause)
{
    bool is_only_launching = profiler.is_forked && strcmp(cause, "exec") == 0 &&
                             clock_ns(CLOCK_PROCESS_CPUTIME_ID) < LAUNCH_CPU_NS;
    if (getpid() != profiler.process || is_only_launching)
        return;
    /* The writer would take several times as long in the code cache. */
    bool was_counted = counts_pause();
    write_profile(cause);
    if (was_counted)
        counts_resume();
}

static void resume(const char *cause)
{
    enum file_state state = state_after(cause);
    if (getpid() == profiler.process)
        atomic_compare_exchange_strong(&profiler.file, &state, FILE_IDLE);
}

static void *write_periodically(void *unused)
{
    pthread_setname_np(pthread_self(), "roofline");
    for (time_t wait = FIRST_WAIT_SECONDS;; wait = MIN(2 * wait, LONGEST_WAIT_SECONDS)) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += wait;
        if (sem_timedwait(&profiler.writer_stop, &deadline) == 0)
            return unused;
        if (profiler.counts && wait == FIRST_WAIT_SECONDS)
            counts_exempt_this_thread();
        write_profile(NULL);
    }
}

static void start_writer(void)
{
    sigset_t all, hosts;
    sigfillset(&all);
    sem_init(&profiler.writer_stop, 0, 0);
    /* The new thread inherits the mask, and so takes none of the program's signals. */
    change_signal_mask(SIG_SETMASK, &all, &hosts);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WRITER_STACK_BYTES);
    int error = profiler.create_thread(&profiler.writer, &attributes, write_periodically, NULL);
    /* The program's thread-local variables come out of the stack, and may not fit in ours. */
    if (error == EINVAL)
        error = profiler.create_thread(&profiler.writer, NULL, write_periodically, NULL);
    pthread_attr_destroy(&attributes);
    change_signal_mask(SIG_SETMASK, &hosts, NULL);
    profiler.has_writer = error == 0;
    if (error)
        error_report("can't start a thread (%s), so a job that is killed will leave no profile",
                     strerror(error));
}

/* Threads */

static void end_thread(void *unused)
{
    (void)unused;
    if (--profiler.live_threads > 0 || !atomic_exchange(&profiler.has_writer, false))
        return;
    sem_post(&profiler.writer_stop);
    pthread_join(profiler.writer, NULL);
}

static void begin_thread(void)
{
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, TICK_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
    pthread_setspecific(profiler.thread_key, &profiler);
    sampler_this_thread();
}

static void begin_mpi_thread(void)
{
    pthread_setspecific(profiler.thread_key, &profiler);
    sampler_add_mpi_thread();
}

struct thread_start {
    void *(*routine)(void *);
    void *argument;
    bool is_mpis;
};

static void *run_thread(void *allocated)
{
    struct thread_start start = *(struct thread_start *)allocated;
    munmap(allocated, sizeof start);
    if (start.is_mpis)
        begin_mpi_thread();
    else
        begin_thread();
    errno = 0;
    return start.routine(start.argument);
}

static bool is_in_mpi(void *(*routine)(void *))
{
    int host_errno = errno;
    const struct loaded_module *module = modules_locate((uintptr_t)routine);
    errno = host_errno;
    return module && module->kind == MODULE_MPI;
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument)
{
    struct thread_start *start = pages_allocate(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (struct thread_start){routine, argument, is_in_mpi(routine)};
    profiler.live_threads++;
    /* In a register, as the translator takes a call through a fixed slot to be for ourselves. */
    thread_creator *volatile create = profiler.create_thread;
    int error = create(thread, attributes, run_thread, start);
    if (error) {
        profiler.live_threads--;
        munmap(start, sizeof *start);
    }
    return error;
}

/* Libraries */

static int unload(void *handle, int (*libc_dlclose)(void *))
{
    /* Code that was counted may never have been sampled, and this is the last sight of it. */
    int host_errno = errno;
    if (profiler.counts)
        modules_refresh();
    int result = libc_dlclose(handle);
    modules_notice_unloads();
    errno = host_errno;
    return result;
}

/* Processes */

static void begin_process(void)
{
    profiler.process = getpid();
    profiler.file = FILE_IDLE;
    profiler.live_threads = 1;
    profile_file_begin();
    start_writer();
    begin_thread();
    if (profiler.counts)
        counts_start();
}

static void begin_child(void)
{
    struct host_state host;
    host_state_save(&host);
    error_reset_after_fork();
    samples_forget();
    profiler.is_forked = true;
    begin_process();
    host_state_restore(&host);
}

/*
 * A child must put the sampler and the translator in order first, so this handler is set after
 * theirs: once the profiler has started and the constructors have run, whichever is later.
 */
__attribute__((constructor)) static void follow_forks(void)
{
    static atomic_int calls;
    if (++calls == 2)
        pthread_atfork(NULL, NULL, begin_child);
}

static void start(const char *folder, bool counts, thread_creator *libc_create_thread)
{
    struct host_state host;
    host_state_save(&host);
    profiler.counts = counts;
    profiler.create_thread = libc_create_thread;
    pthread_key_create(&profiler.thread_key, end_thread);
    profile_file_open(folder, counts);
    tick_handler_send_samples_to(samples_add);
    sampler_open();
    begin_process();
    follow_forks();
    host_state_restore(&host);
}

const struct profiler roofline_private_profiler = {
    .version = HPCPROBES_VERSION,
    .start = start,
    .create_thread = create_thread,
    .finish = finish,
    .resume = resume,
    .unload = unload,
    .swap_tick_action = tick_swap_programs_action,
    .program_handles_tick = tick_has_programs_handler,
};
