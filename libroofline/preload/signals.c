/* Keeps the sampler's signal coming, while the program sees it as its own to handle. */
#include "preload.h"

#include "sampler/ticker.h"

DEFINE_NEXT(sigaction)
DEFINE_NEXT(signal)
DEFINE_NEXT(__sysv_signal)
DEFINE_NEXT(sigprocmask)
DEFINE_NEXT(pthread_sigmask)

int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (sig != TICK_SIGNAL || !active_profiler)
        return next_sigaction()(sig, act, oact);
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

/*
 * A program that blocks every signal doesn't mean ours, unless it has a handler for it. A tick that
 * was held back would lose the thread's time, and would later interrupt a ppoll or a sigsuspend.
 */
static const sigset_t *without_tick(int how, const sigset_t *set, sigset_t *copy)
{
    if (!active_profiler || !set || how == SIG_UNBLOCK || !sigismember(set, TICK_SIGNAL) ||
        !sigismember(set, SIGWINCH))
        return set;
    struct sigaction programs;
    active_profiler->swap_tick_action(NULL, &programs);
    if (programs.sa_handler != SIG_DFL && programs.sa_handler != SIG_IGN)
        return set;
    *copy = *set;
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
