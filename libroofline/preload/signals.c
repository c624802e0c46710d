/*
 * Keeps the sampler's signal coming, while the program sees it as its own to handle.
 *
 * With -fsplit-stack, libgcc blocks signals between a function and its caller, and saves no vector
 * register around that. So the calls that set the mask must leave those alone: this file is built
 * without them, and they call nothing that might use one.
 */
#include "preload.h"

#include "sampler/signal_stack.h"
#include "sampler/ticker.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>

DEFINE_NEXT(sigaction)
DEFINE_NEXT(sigaltstack)
DEFINE_NEXT(signal)
DEFINE_NEXT(__sysv_signal)
DEFINE_NEXT(sigprocmask)
DEFINE_NEXT(pthread_sigmask)

/* Any thread has had one. Handlers belong to the whole process. */
static atomic_bool has_small_signal_stack;

/*
 * The kernel ends a process if a tick doesn't fit on top of its handler. The tick is blocked only
 * where that may happen, since a handler may jump out and never restore the mask.
 */
static const struct sigaction *blocking_tick(const struct sigaction *action, struct sigaction *copy)
{
    if (!active_profiler || !has_small_signal_stack || !action ||
        !(action->sa_flags & SA_ONSTACK) || sigismember(&action->sa_mask, TICK_SIGNAL))
        return action;
    *copy = *action;
    sigaddset(&copy->sa_mask, TICK_SIGNAL);
    return copy;
}

static void block_tick_in_handler(int sig)
{
    struct sigaction action, copy, replaced;
    if (next_sigaction()(sig, NULL, &action) != 0 || blocking_tick(&action, &copy) == &action ||
        next_sigaction()(sig, &copy, &replaced) != 0)
        return;
    /* Another thread has set a handler meanwhile. */
    if (replaced.sa_handler != action.sa_handler || replaced.sa_flags != action.sa_flags)
        sigaction(sig, &replaced, NULL);
}

void keep_ticks_off_small_stacks(void)
{
    int host_errno = errno;
    for (int sig = 1; active_profiler && has_small_signal_stack && sig < NSIG; sig++)
        if (sig != TICK_SIGNAL)
            block_tick_in_handler(sig);
    errno = host_errno;
}

int sigaltstack(const stack_t *ss, stack_t *oss)
{
    bool is_small = ss && !(ss->ss_flags & SS_DISABLE) && ss->ss_size < ROOMY_SIGNAL_STACK_BYTES;
    if (is_small && !atomic_exchange(&has_small_signal_stack, true))
        keep_ticks_off_small_stacks();
    return next_sigaltstack()(ss, oss);
}

int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    struct sigaction copy;
    if (sig != TICK_SIGNAL || !active_profiler)
        return next_sigaction()(sig, blocking_tick(act, &copy), oact);
    active_profiler->swap_tick_action(act, oact);
    return 0;
}

static sighandler_t swap_tick_handler(sighandler_t handler, int flags)
{
    struct sigaction old;
    active_profiler->swap_tick_action(&(struct sigaction){.sa_handler = handler, .sa_flags = flags},
                                      &old);
    return old.sa_handler;
}

sighandler_t signal(int sig, sighandler_t handler)
{
    if (sig != TICK_SIGNAL || !active_profiler)
        return next_signal()(sig, handler);
    return swap_tick_handler(handler, SA_RESTART);
}

/* What signal() stands for in strict ISO C. */
sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    if (sig != TICK_SIGNAL || !active_profiler)
        return next___sysv_signal()(sig, handler);
    return swap_tick_handler(handler, SA_RESETHAND | SA_NODEFER);
}

static bool may_run_on_small_stack(void)
{
    stack_t stack;
    return has_small_signal_stack && next_sigaltstack()(NULL, &stack) == 0 &&
           stack.ss_flags & SS_ONSTACK;
}

/*
 * A program that blocks every signal doesn't mean ours, unless it has a handler for it. A tick that
 * was held back would lose the thread's time, and would later interrupt a ppoll or a sigsuspend.
 */
static const sigset_t *without_tick(int how, const sigset_t *set, sigset_t *copy)
{
    if (!active_profiler || !set || how == SIG_UNBLOCK || !sigismember(set, TICK_SIGNAL) ||
        !sigismember(set, SIGWINCH))
        return set;
    if (active_profiler->program_handles_tick() || may_run_on_small_stack())
        return set;
    /* An assignment of the whole may become a call of memcpy. The kernel reads no more than this.
     */
    for (size_t i = 0; i < NSIG / CHAR_BIT / sizeof *set->__val; i++)
        copy->__val[i] = set->__val[i];
    sigdelset(copy, TICK_SIGNAL);
    return copy;
}

int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    sigset_t copy;
    return next_sigprocmask()(how, without_tick(how, set, &copy), oset);
}

int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    sigset_t copy;
    return next_pthread_sigmask()(how, without_tick(how, newmask, &copy), oldmask);
}
