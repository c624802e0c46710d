#include "tick_handler.h"

#include "interrupted_wait.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* A sample is late after this many of the kernel's ticks. */
enum { LATE_TICKS = 4 };

static uint64_t latest_ns;
static void (*sample_receiver)(const struct time_sample *);
static struct sigaction programs_action;

/* Samples */

/*
 * A tick that was blocked arrives in libc's call that unblocks it, and doesn't say where the time
 * went. A late one elsewhere is sound: on a busy machine a thread may miss the kernel's ticks.
 */
static bool was_held_up(const struct time_sample *sample)
{
    return sample->user_ns > latest_ns && sample->activity != ACTIVITY_OVERHEAD &&
           sample->module->kind == MODULE_SYSTEM;
}

/* Sets the time that a sample stands for. */
static void weigh(struct sampled_thread *thread, enum tick_source source,
                  struct time_sample *sample)
{
    /*
     * The thread's clock is not read here. On a busy machine that would end its turn between the
     * kernel's ticks, and the kernel's accounts and the program's own timers would then miss it.
     */
    struct usage now = usage_at_last_tick(thread);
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
    /* The translator makes the program's system calls, and those are not overhead. */
    enum activity in_kernel = sample.is_translating ? ACTIVITY_OVERHEAD : thread->activity;
    thread->time.sampled_kernel_ns[in_kernel] += (int64_t)sample.kernel_ns;
    if (sample_receiver)
        sample_receiver(&sample);
}

/* Threads that block ticks */

static bool holds_tick(const sigset_t *mask)
{
    return sigismember(mask, TICK_SIGNAL) == 1;
}

/* A tick that the thread holds back says nothing of its time, and could be read from a signalfd. */
static void silence(struct sampled_thread *thread)
{
    thread->is_silenced = true;
    ticker_silence(&thread->ticker);
}

void silence_if_blocking_ticks(struct sampled_thread *thread)
{
    sigset_t mask;
    int host_errno = errno;
    if (pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && holds_tick(&mask))
        silence(thread);
    errno = host_errno;
}

/* The signal */

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void pass_to_program(int signal_number, siginfo_t *signal, void *interrupted)
{
    struct sigaction action = programs_action;
    if (!is_handler(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        programs_action.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(signal_number, signal, interrupted);
    else
        action.sa_handler(signal_number);
}

/*
 * It must reach no cancellation point. Holding cancellation off would not do: in a thread that was
 * making a system call, allowing it again acts on a request at once.
 */
static void handle_signal(int signal_number, siginfo_t *signal, void *interrupted)
{
    enum tick_source source = ticker_source_of(signal);
    if (source == TICKS_NONE) {
        pass_to_program(signal_number, signal, interrupted);
        return;
    }
    int host_errno = errno;
    struct sampled_thread *thread = sampled_thread_current();
    ucontext_t *context = interrupted;
    /* A mask that holds the tick is one that a call such as ppoll has set aside. */
    if (holds_tick(&context->uc_sigmask)) {
        restart_interrupted_wait(context);
        if (thread)
            silence(thread);
    } else if (thread && !thread->is_silenced) {
        take_sample(thread, source, context);
    }
    errno = host_errno;
}

void tick_swap_programs_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction previous = programs_action;
    if (action)
        programs_action = *action;
    if (old)
        *old = previous;
}

bool tick_has_programs_handler(void)
{
    return is_handler(&programs_action);
}

void tick_handler_send_samples_to(void (*on_sample)(const struct time_sample *))
{
    sample_receiver = on_sample;
}

void tick_handler_install(void)
{
    struct sigaction action = {.sa_sigaction = handle_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /*
     * sigfillset() leaves out glibc's signal of cancellation, whose unwinder would then go through
     * this handler into the code cache, stop there, and skip the program's destructors.
     */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    latest_ns = LATE_TICKS * tick_period_ns(TICKS_TIMER);
    sigaction(TICK_SIGNAL, &action, &programs_action);
}

void tick_handler_remove(void)
{
    struct sigaction action;
    if (sigaction(TICK_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == handle_signal)
        sigaction(TICK_SIGNAL, &programs_action, NULL);
}
