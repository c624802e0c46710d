#include "sampler.h"

#include "cancellation.h"
#include "clock.h"
#include "errors.h"
#include "forwarded.h"
#include "load.h"
#include "pages.h"
#include "signal_stack.h"

#include <errno.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Past this many, the records of threads that have ended are reused. */
    MAX_RECORDS = 1024,
    /* A thread that read its accounts this recently is taken to have run ever since. */
    FRESH_NS = 100000,
    /* The time in the run queue is read again after this long off the processor. */
    RUN_QUEUE_STEP_NS = 1000000,
    /* A sample is late after this many of the kernel's ticks. */
    LATE_TICKS = 4,
};

/* The kernel's accounts of a thread at one moment. */
struct usage {
    int64_t read_ns, cpu_ns, kernel_ns, page_faults;
};

struct sampled_thread {
    struct sampled_thread *older;
    size_t number;
    pid_t id;
    clockid_t clock;
    atomic_bool has_ended;
    bool is_ticking, is_mpis, is_silenced;
    struct ticker ticker;
    void *signal_stack;
    enum activity activity;
    struct usage at_start, at_tick, at_reading;
    int64_t run_queue_at_start, run_queue_ns, off_cpu_at_run_queue;
    /* The handler keeps the sampled members, and the rest are set when the thread ends. */
    struct thread_time time;
};

/* Guards opening and closing, and changes to the list. The handler and readers do without it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    int users;
    bool has_key;
    /* A key and not thread-local storage, whose first use after a dlopen may call malloc. */
    pthread_key_t key;
    enum tick_source best, coarsest;
    uint64_t latest_ns;
    void (*on_sample)(const struct time_sample *);
    struct sigaction programs_action;
    struct sampled_thread *_Atomic newest;
    size_t record_count;
    struct thread_time reused;
} sampler;

/* Readings */

/* The processor time in it is that of the kernel's last tick, or of the thread's last switch. */
static struct usage read_accounts(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    int64_t kernel_ns = (int64_t)timeval_ns(usage.ru_stime);
    return (struct usage){(int64_t)monotonic_ns(), kernel_ns + (int64_t)timeval_ns(usage.ru_utime),
                          kernel_ns, usage.ru_minflt + usage.ru_majflt};
}

static struct usage read_own_usage(void)
{
    /* Reading the clock first also brings the kernel's other accounts up to date. */
    int64_t cpu_ns = (int64_t)clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct usage usage = read_accounts();
    usage.cpu_ns = cpu_ns;
    return usage;
}

static void complete_reading(struct sampled_thread *thread, struct usage now,
                             struct thread_time *time)
{
    *time = thread->time;
    time->elapsed_ns = now.read_ns - thread->at_start.read_ns;
    time->cpu_ns = now.cpu_ns - thread->at_start.cpu_ns;
    time->kernel_ns = now.kernel_ns - thread->at_start.kernel_ns;
    time->page_faults = now.page_faults - thread->at_start.page_faults;
    if (thread->is_mpis) {
        time->sampled_user_ns[ACTIVITY_MPI] = time->cpu_ns - time->kernel_ns;
        time->sampled_kernel_ns[ACTIVITY_MPI] = time->kernel_ns;
    }
    int64_t off_cpu_ns = time->elapsed_ns - time->cpu_ns;
    if (off_cpu_ns > thread->off_cpu_at_run_queue + RUN_QUEUE_STEP_NS) {
        thread->off_cpu_at_run_queue = off_cpu_ns;
        thread->run_queue_ns =
            (int64_t)thread_run_queue_ns(thread->id) - thread->run_queue_at_start;
    }
    time->run_queue_ns = thread->run_queue_ns;
}

static void read_own(struct sampled_thread *thread, struct thread_time *time)
{
    struct usage now = thread->at_reading;
    int64_t age_ns = (int64_t)monotonic_ns() - now.read_ns;
    now.read_ns += age_ns;
    now.cpu_ns += age_ns;
    if (age_ns > FRESH_NS)
        now = thread->at_reading = read_own_usage();
    complete_reading(thread, now, time);
}

void sampler_read(struct sampled_thread *thread, struct thread_time *time)
{
    if (thread->has_ended) {
        *time = thread->time;
        return;
    }
    if (thread == pthread_getspecific(sampler.key)) {
        read_own(thread, time);
        return;
    }
    struct usage now =
        thread->at_tick.read_ns > thread->at_reading.read_ns ? thread->at_tick : thread->at_reading;
    struct timespec cpu;
    if (clock_gettime(thread->clock, &cpu) == 0)
        now.cpu_ns = cpu.tv_sec * (int64_t)NS_PER_SECOND + cpu.tv_nsec;
    now.read_ns = (int64_t)monotonic_ns();
    complete_reading(thread, now, time);
}

pid_t sampler_thread_id(const struct sampled_thread *thread)
{
    return thread->id;
}

void sampler_visit_threads(void (*visit)(const struct thread_summary *, void *), void *argument)
{
    for (struct sampled_thread *thread = sampler.newest; thread; thread = thread->older) {
        struct thread_summary summary = {.id = thread->id,
                                         .is_live = !thread->has_ended,
                                         .is_mpis = thread->is_mpis,
                                         .started_ns = (uint64_t)thread->at_start.read_ns};
        sampler_read(thread, &summary.time);
        /* In a forked child, the records of the parent's threads are blank. */
        if (thread->id != 0)
            visit(&summary, argument);
    }
    if (sampler.reused.elapsed_ns > 0)
        visit(&(struct thread_summary){.time = sampler.reused}, argument);
}

/* The signal */

/*
 * A tick that was blocked arrives in libc's call that unblocks it, and doesn't say where the time
 * went. A late one elsewhere is sound: on a busy machine a thread may miss the kernel's ticks.
 */
static bool was_held_up(const struct time_sample *sample)
{
    return sample->user_ns > sampler.latest_ns && sample->activity != ACTIVITY_OVERHEAD &&
           sample->module->kind == MODULE_SYSTEM;
}

/*
 * A tick that the thread holds back would interrupt its next ppoll or sigsuspend, or be read from
 * its signalfd. So a thread that is seen to block ticks gets no more.
 */
static bool silence_if_blocking(struct sampled_thread *thread, const sigset_t *mask)
{
    if (!thread->is_silenced && sigismember(mask, TICK_SIGNAL) == 1) {
        thread->is_silenced = true;
        ticker_silence(&thread->ticker);
    }
    return thread->is_silenced;
}

/* Sets the time that a sample stands for. */
static void weigh(struct sampled_thread *thread, enum tick_source source,
                  struct time_sample *sample)
{
    /*
     * The thread's clock is not read here. On a busy machine that would end its turn between the
     * kernel's ticks, and the kernel's accounts and the program's own timers would then miss it.
     */
    struct usage now = read_accounts();
    int64_t cpu_ns = MAX(0, now.cpu_ns - thread->at_tick.cpu_ns);
    int64_t kernel_ns = MAX(0, MIN(cpu_ns, now.kernel_ns - thread->at_tick.kernel_ns));
    sample->kernel_ns = (uint64_t)kernel_ns;
    sample->user_ns =
        source == TICKS_PERF ? tick_period_ns(source) : (uint64_t)(cpu_ns - kernel_ns);
    thread->at_tick = now;
}

static void take_sample(struct sampled_thread *thread, enum tick_source source,
                        ucontext_t *interrupted)
{
    struct time_sample sample = {.thread = thread->number, .activity = thread->activity};
    weigh(thread, source, &sample);
    ticker_count_tick(&thread->ticker);
    if (!activity_identify(interrupted, &sample) || was_held_up(&sample))
        return;
    if (sample.activity != ACTIVITY_OVERHEAD)
        thread->activity = sample.activity;
    thread->time.samples++;
    thread->time.sampled_user_ns[sample.activity] += (int64_t)sample.user_ns;
    /* The translator makes the program's system calls, so the kernel's time is never ours. */
    thread->time.sampled_kernel_ns[thread->activity] += (int64_t)sample.kernel_ns;
    if (sampler.on_sample)
        sampler.on_sample(&sample);
}

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void pass_to_program(int signal_number, siginfo_t *signal, void *interrupted)
{
    struct sigaction action = sampler.programs_action;
    if (!is_handler(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        sampler.programs_action.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal_number, signal, interrupted);
    else
        action.sa_handler(signal_number);
}

static void handle_signal(int signal_number, siginfo_t *signal, void *interrupted)
{
    enum tick_source source = ticker_source_of(signal);
    if (source == TICKS_NONE) {
        pass_to_program(signal_number, signal, interrupted);
        return;
    }
    int host_errno = errno;
    /* Reading the mappings would act on a request to cancel the thread. */
    int cancel_state = cancellation_hold();
    struct sampled_thread *thread = pthread_getspecific(sampler.key);
    /* A mask that holds the tick is one that a call such as ppoll has set aside. */
    if (thread && !silence_if_blocking(thread, &((ucontext_t *)interrupted)->uc_sigmask))
        take_sample(thread, source, interrupted);
    cancellation_restore(cancel_state);
    errno = host_errno;
}

void sampler_swap_programs_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction previous = sampler.programs_action;
    if (action)
        sampler.programs_action = *action;
    if (old)
        *old = previous;
}

bool sampler_program_has_handler(void)
{
    return is_handler(&sampler.programs_action);
}

/* Threads */

static void stop_ticking(struct sampled_thread *thread)
{
    ticker_stop(&thread->ticker);
    thread->is_ticking = false;
}

static void end_thread(void *record)
{
    struct sampled_thread *thread = record;
    pthread_mutex_lock(&lock);
    stop_ticking(thread);
    signal_stack_remove(thread->signal_stack);
    complete_reading(thread, read_own_usage(), &thread->time);
    thread->has_ended = true;
    pthread_mutex_unlock(&lock);
}

static struct sampled_thread *reuse_record(void)
{
    struct sampled_thread *thread = sampler.record_count < MAX_RECORDS ? NULL : sampler.newest;
    while (thread && !thread->has_ended)
        thread = thread->older;
    if (thread)
        thread_time_add(&sampler.reused, &thread->time, 1);
    return thread;
}

static struct sampled_thread *add_this_thread(void)
{
    struct sampled_thread *reused = reuse_record();
    struct sampled_thread *thread = reused ? reused : pages_allocate(sizeof *thread);
    if (!thread)
        return NULL;
    struct usage now = read_own_usage();
    struct sampled_thread record = {.older = reused ? reused->older : sampler.newest,
                                    .number = reused ? reused->number : sampler.record_count,
                                    .id = (pid_t)syscall(SYS_gettid),
                                    .at_start = now,
                                    .at_tick = now,
                                    .at_reading = now};
    record.run_queue_at_start = (int64_t)thread_run_queue_ns(record.id);
    record.signal_stack = signal_stack_install();
    pthread_getcpuclockid(pthread_self(), &record.clock);
    *thread = record;
    if (!reused) {
        sampler.newest = thread;
        sampler.record_count++;
    }
    pthread_setspecific(sampler.key, thread);
    return thread;
}

static void check_mask(struct sampled_thread *thread)
{
    sigset_t mask;
    int host_errno = errno;
    if (pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0)
        silence_if_blocking(thread, &mask);
    errno = host_errno;
}

static void start_ticking(struct sampled_thread *thread)
{
    thread->at_tick = read_own_usage();
    thread->is_ticking = true;
    ticker_start(&thread->ticker, sampler.best);
    sampler.coarsest = MAX(sampler.coarsest, thread->ticker.source);
    if (thread->ticker.source == TICKS_NONE)
        ERROR_REPORT_ONCE("a thread's time can't be sampled: no timer is to be had (ulimit -i)");
    check_mask(thread);
}

struct sampled_thread *sampler_this_thread(void)
{
    if (!sampler.has_key)
        return NULL;
    struct sampled_thread *thread = pthread_getspecific(sampler.key);
    if (thread && (thread->is_silenced || thread->is_mpis))
        return thread;
    if (thread && thread->is_ticking) {
        if ((int64_t)monotonic_ns() - thread->at_reading.read_ns > FRESH_NS)
            check_mask(thread);
        return thread;
    }
    int cancel_state = cancellation_hold();
    pthread_mutex_lock(&lock);
    if (!thread)
        thread = add_this_thread();
    if (thread && sampler.users > 0)
        start_ticking(thread);
    pthread_mutex_unlock(&lock);
    cancellation_restore(cancel_state);
    return thread;
}

void sampler_add_mpi_thread(void)
{
    int cancel_state = cancellation_hold();
    pthread_mutex_lock(&lock);
    struct sampled_thread *thread = sampler.has_key ? add_this_thread() : NULL;
    if (thread)
        thread->is_mpis = true;
    pthread_mutex_unlock(&lock);
    cancellation_restore(cancel_state);
}

/* Opening and closing */

static void forget_parents_threads(void)
{
    pthread_mutex_init(&lock, NULL);
    modules_after_fork();
    pthread_setspecific(sampler.key, NULL);
    for (struct sampled_thread *thread = sampler.newest; thread; thread = thread->older)
        *thread = (struct sampled_thread){
            .older = thread->older, .number = thread->number, .has_ended = true};
    sampler.reused = (struct thread_time){0};
}

static enum tick_source best_source(void)
{
    static const char *const names[] = {"perf", "timer"};
    size_t choice = 0;
    struct reason why;
    if (!setting_choice(FORWARDED("ROOFLINE_SAMPLER"), names, 2, &choice, &why))
        error_report("%s", why.text);
    return choice == 0 ? TICKS_PERF : TICKS_TIMER;
}

void sampler_open(void (*on_sample)(const struct time_sample *))
{
    pthread_mutex_lock(&lock);
    if (!sampler.has_key && pthread_key_create(&sampler.key, end_thread) == 0) {
        sampler.has_key = true;
        pthread_atfork(NULL, NULL, forget_parents_threads);
    }
    if (on_sample)
        sampler.on_sample = on_sample;
    if (sampler.users++ == 0) {
        struct sigaction action = {.sa_sigaction = handle_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        sigfillset(&action.sa_mask);
        sigaction(TICK_SIGNAL, &action, &sampler.programs_action);
        sampler.best = best_source();
        sampler.latest_ns = LATE_TICKS * tick_period_ns(TICKS_TIMER);
        modules_refresh();
    }
    pthread_mutex_unlock(&lock);
}

void sampler_close(void)
{
    pthread_mutex_lock(&lock);
    if (--sampler.users == 0) {
        for (struct sampled_thread *thread = sampler.newest; thread; thread = thread->older)
            stop_ticking(thread);
        struct sigaction action;
        if (sigaction(TICK_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == handle_signal)
            sigaction(TICK_SIGNAL, &sampler.programs_action, NULL);
    }
    pthread_mutex_unlock(&lock);
}

enum tick_source sampler_source(void)
{
    return sampler.coarsest;
}
