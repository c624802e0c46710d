#include "signals.h"

#include "cancellation.h"
#include "translator/arch.h"
#include "translator/cache.h"
#include "translator/clients.h"
#include "translator/entrance.h"
#include "translator/faults.h"

enum { LAST_SIGNAL = 64 };

typedef void signal_handler(int number, siginfo_t *info, void *machine_state);

/* The kernel's structure, which unlike libc's keeps the restorer that it is given. */
struct kernel_sigaction {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct wrapping {
    bool is_wrapped;
    /* A native thread replaced our handler, and may call it as the one before its own. */
    bool is_given_up;
    struct kernel_sigaction programs;
} wrappings[LAST_SIGNAL + 1];

static atomic_uint wrap_counts[SIGNAL_SCOPE_COUNT];
/* Until a handler has been seen there is nothing to wrap or unwrap, and no need for the lock. */
static atomic_bool has_seen_handler;

static bool runs_in_cache(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGNAL_OF_CANCELLATION;
}

/* Handling */

/* The handler runs in the cache, so that the thread is still counted if it ends with a longjmp. */
static void handle_in_cache(const struct fault *fault, int number, siginfo_t *info,
                            void *machine_state)
{
    struct context *context = context_current();
    struct runtime_call runtime = context->runtime;
    struct place place = fault_place(fault);
    if (number != SIGNAL_OF_CANCELLATION && (uintptr_t)info->si_addr == signal_pc(machine_state))
        info->si_addr = at_address(place.address);
    signal_restore_registers(machine_state, context, fault->translation, fault->point);
    signal_set_pc(machine_state, place.address);
    fault_settle_counters(context, fault);
    clients_on_fault(context, &fault->translation->trace, fault->point->instruction);

    /* In a register, as this library's calls through a fixed slot are not the program's. */
    signal_handler *volatile programs = wrappings[number].programs.handler;
    step_in(context);
    programs(number, info, machine_state);
    if (!gate_leave())
        return;
    context->runtime = runtime;
    resume_in_cache(context, machine_state, place.mode);
}

static void handle_natively(struct context *context, int number, siginfo_t *info,
                            void *machine_state)
{
    bool is_watched = context && context->is_inside && context->handler_stack == 0;
    if (is_watched)
        context->handler_stack = signal_stack(machine_state);
    wrappings[number].programs.handler(number, info, machine_state);
    if (!is_watched)
        return;
    context->handler_stack = 0;
    context->is_lost = false;
}

static void handle_signal(int number, siginfo_t *info, void *machine_state)
{
    struct fault fault;
    bool is_at_point = runs_in_cache(number) && fault_find(signal_pc(machine_state), &fault);
    struct context *context = translator_context();
    if (number == SIGNAL_OF_CANCELLATION && context &&
        !cancellation_may_proceed(context, is_at_point, info, machine_state))
        return;
    if (is_at_point)
        handle_in_cache(&fault, number, info, machine_state);
    else
        handle_natively(context, number, info, machine_state);
}

/* Wrapping */

static void exchange(int number, const struct kernel_sigaction *new, struct kernel_sigaction *old)
{
    KERNEL(rt_sigaction, (uint64_t)number, (uintptr_t) new, (uintptr_t)old, sizeof old->mask);
}

static bool is_function(signal_handler *handler)
{
    return (uintptr_t)handler != (uintptr_t)SIG_DFL && (uintptr_t)handler != (uintptr_t)SIG_IGN;
}

static void wrap(int number)
{
    struct wrapping *wrapping = &wrappings[number];
    struct kernel_sigaction action = {0};
    exchange(number, NULL, &action);
    if (wrapping->is_given_up || !is_function(action.handler))
        return;
    if (action.handler != handle_signal)
        wrapping->programs = action;
    action.handler = handle_signal;
    action.flags |= SA_SIGINFO;
    exchange(number, &action, NULL);
    wrapping->is_wrapped = true;
    has_seen_handler = true;
}

static void unwrap(int number)
{
    struct wrapping *wrapping = &wrappings[number];
    if (!wrapping->is_wrapped)
        return;
    wrapping->is_wrapped = false;
    struct kernel_sigaction action = {0};
    exchange(number, NULL, &action);
    if (action.handler == handle_signal)
        exchange(number, &wrapping->programs, NULL);
    else
        wrapping->is_given_up = is_function(action.handler);
}

static bool is_in_scope(int number)
{
    return wrap_counts[SIGNALS_ALL] > 0 ||
           (wrap_counts[SIGNALS_FAULTS] > 0 && runs_in_cache(number));
}

static void wrap_in_scope(void *unused)
{
    (void)unused;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (is_in_scope(number) && !wrappings[number].is_wrapped)
            wrap(number);
}

static void unwrap_out_of_scope(void *unused)
{
    (void)unused;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (wrappings[number].is_wrapped && !is_in_scope(number))
            unwrap(number);
}

static bool has_fault_handler(void)
{
    struct kernel_sigaction action = {0};
    for (int number = 1; number <= SIGNAL_OF_CANCELLATION && !is_function(action.handler); number++)
        if (runs_in_cache(number))
            exchange(number, NULL, &action);
    return is_function(action.handler);
}

void signals_wrap(enum signal_scope scope)
{
    wrap_counts[scope]++;
    if (scope == SIGNALS_FAULTS && wrap_counts[SIGNALS_ALL] > 0)
        return;
    if (scope == SIGNALS_ALL || has_seen_handler || has_fault_handler())
        cache_locked(wrap_in_scope, NULL);
}

void signals_unwrap(enum signal_scope scope)
{
    if (wrap_counts[scope] > 0 && --wrap_counts[scope] == 0 && wrap_counts[SIGNALS_ALL] == 0 &&
        has_seen_handler)
        cache_locked(unwrap_out_of_scope, NULL);
}

void signals_abandon(void)
{
    wrap_counts[SIGNALS_FAULTS] = wrap_counts[SIGNALS_ALL] = 0;
    unwrap_out_of_scope(NULL);
}

/* The program's own calls */

struct sigaction_call {
    const uint64_t *arguments;
    long result;
};

static void call_unwrapped(void *argument)
{
    struct sigaction_call *call = argument;
    int number = (int)call->arguments[0];
    unwrap(number);
    call->result = kernel_call(SYS_rt_sigaction, call->arguments);
    if (is_in_scope(number))
        wrap(number);
}

long signals_sigaction(const uint64_t arguments[6])
{
    int number = (int)arguments[0];
    if (number < 1 || number > LAST_SIGNAL)
        return kernel_call(SYS_rt_sigaction, arguments);
    struct sigaction_call call = {arguments, 0};
    cache_locked(call_unwrapped, &call);
    return call.result;
}
