#include "cancellation.h"

#include "modules.h"
#include "translator/arch.h"
#include "translator/cache.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

enum { RETRY_NS = 50 * 1000 };

static bool start_timer(struct context *context)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGNAL_OF_CANCELLATION,
                             .sigev_value.sival_ptr = context,
                             ._sigev_un._tid = context->thread_id};
    int timer = 0;
    if (KERNEL(timer_create, CLOCK_MONOTONIC, (uintptr_t)&event, (uintptr_t)&timer) != 0)
        return false;
    context->cancellation_timer = timer + 1;
    return true;
}

static bool try_later(struct context *context)
{
    const struct itimerspec once = {.it_value.tv_nsec = RETRY_NS};
    return (context->cancellation_timer || start_timer(context)) &&
           KERNEL(timer_settime, context->cancellation_timer - 1, 0, (uintptr_t)&once) == 0;
}

static bool can_be_unwound(const struct context *context, const void *machine_state)
{
    if (!context->is_inside)
        return true;
    if (context->is_in_syscall)
        return signal_is_at_syscall(machine_state);
    uintptr_t pc = signal_pc(machine_state);
    return !cache_holds(pc) && !gate_holds(pc) && !context_is_in_gate(context);
}

bool cancellation_may_proceed(struct context *context, bool is_at_fault_point, siginfo_t *info,
                              const void *machine_state)
{
    /* glibc's timers use this signal too. */
    bool is_repeated = info->si_code == SI_TIMER && info->si_value.sival_ptr == context;
    if (!is_repeated && info->si_code != SI_TKILL)
        return true;
    if (is_repeated && !context->cancellation_timer)
        return false;
    if (!is_at_fault_point && !can_be_unwound(context, machine_state) && try_later(context))
        return false;
    cancellation_take(context);
    if (is_repeated) {
        info->si_code = SI_TKILL;
        info->si_pid = (pid_t)KERNEL(getpid, 0);
    }
    return true;
}

bool cancellation_take(struct context *context)
{
    int timer = context->cancellation_timer ? atomic_exchange(&context->cancellation_timer, 0) : 0;
    if (timer)
        KERNEL(timer_delete, timer - 1);
    return timer != 0;
}

static void *wait_for_cancellation(void *unused)
{
    while (pause() != 0)
        continue;
    return unused;
}

static void cancel_a_thread(void)
{
    /* Without the unwinder there are no destructors, and glibc would end the job if it is absent.
     */
    void *unwinder = dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
    if (!unwinder)
        return;
    /* The thread must not take the program's signals. */
    sigset_t all, programs;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, wait_for_cancellation, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    if (!has_started)
        return;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    pthread_setcancelstate(state, NULL);
}

void cancellation_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* Only if need be, as libc is faster in a program that has never had a second thread. */
    if (modules_import_cancel() && !all_threads_are_wanted())
        pthread_once(&once, cancel_a_thread);
}

void cancellation_raise(void)
{
    KERNEL(tgkill, KERNEL(getpid, 0), KERNEL(gettid, 0), SIGNAL_OF_CANCELLATION);
}
