#include "entrance.h"

#include "arch.h"
#include "cache.h"
#include "linux/cancellation.h"
#include "linux/modules.h"
#include "linux/signals.h"
#include "refresh.h"
#include "traces.h"

#include <pthread.h>
#include <ucontext.h>

/* A handler's frames lie at least this far below the stack of the code that it interrupted. */
enum { MIN_SIGNAL_FRAME_BYTES = 1024 };

static struct entrances {
    /* A function that returns to the copy of its caller. */
    uintptr_t by_return[MODE_COUNT];
    /* Code that goes on at the address in the context's `target`. */
    uintptr_t by_resuming[MODE_COUNT];
} entrances;
static atomic_bool is_open;
static struct lock opening;

/* Opening */

static bool build_for_mode(enum mode mode, enum detach_cause *why_not)
{
    const struct trace_entry *entry =
        traces_obtain((struct place){(uintptr_t)gate_return, mode}, why_not);
    if (!entry)
        return false;
    entrances.by_return[mode] = entry->entry_pc;
    entrances.by_resuming[mode] = stub_make(EXIT_RESUME, (struct place){0, mode});
    return entrances.by_resuming[mode] != 0;
}

static void build(void *why_not)
{
    bool is_built = stubs_open() && counters_open() && traces_open();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        is_built = is_built && build_for_mode(mode, why_not);
    is_open = is_built;
}

static bool open_alone(struct reason *why_not)
{
    if (is_open)
        return true;
    if (!machine_open(why_not) || !cache_open(why_not))
        return false;
    enum detach_cause cause = DETACH_NO_MEMORY;
    cache_locked(build, &cause);
    return is_open || FAIL(why_not, "exact counts can't be had: %s", detach_explanation(cause));
}

bool translator_open(struct reason *why_not)
{
    if (is_open)
        return true;
    lock_take(&opening);
    bool has_opened = open_alone(why_not);
    lock_release(&opening);
    return has_opened;
}

static void abandon_after_fork(void)
{
    is_open = false;
    opening = (struct lock){0};
    contexts_forget();
    counters_forget();
    modules_forget();
    refresh_forget();
    signals_abandon();
    cache_abandon();
}

/* Early, so that in a child it runs before the handlers of clients. */
__attribute__((constructor(101))) static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, abandon_after_fork);
}

/* Entering and leaving */

void step_out(struct context *context)
{
    if (!gate_leave() && context->is_inside) {
        if (!context->is_lost)
            context_note_detach(context, DETACH_SIGNAL_HANDLER, 0);
        context_leave(context);
    }
    if (cancellation_take(context))
        cancellation_raise();
}

void step_in(struct context *context)
{
    if (!context_is_wanted(context))
        context_leave(context);
    else if (context->is_inside || context_enter(context, false))
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        ((void (*)(void))entrances.by_return[context->program_mode])();
}

void resume_in_cache(struct context *context, void *machine_state, enum mode mode)
{
    context->target = signal_pc(machine_state);
    signal_set_pc(machine_state, entrances.by_resuming[mode]);
}

bool translator_pause(void)
{
    return gate_leave();
}

void translator_resume(void)
{
    struct context *context = translator_context();
    if (context && context->is_inside)
        step_in(context);
}

/* Whole programs */

static struct context *own_context(void)
{
    struct context *context = translator_context();
    return context ? context : context_claim(NULL);
}

bool translator_follow_program(struct reason *why_not)
{
    bool was_inside = gate_leave();
    if (!translator_open(why_not))
        return false;
    if (!program_is_followed()) {
        contexts_follow_program();
        refresh_code();
        signals_wrap(SIGNALS_ALL);
    }
    struct context *context = own_context();
    if (!context)
        return FAIL(why_not, "%s", detach_explanation(DETACH_NO_MEMORY));
    if (!was_inside && !context->is_inside && !context_enter(context, false))
        return FAIL(why_not, "%s", detach_explanation(context->last_detach.cause));
    step_in(context);
    return true;
}

static bool has_jumped_out_of_handler(const struct context *context, const void *machine_state)
{
    bool is_on_signal_stack = ((const ucontext_t *)machine_state)->uc_stack.ss_flags & SS_ONSTACK;
    uintptr_t stack = signal_stack(machine_state);
    /* If the two are equal, the only handler is the caller. */
    return context->handler_stack && !is_on_signal_stack && stack != context->handler_stack &&
           stack > context->handler_stack - MIN_SIGNAL_FRAME_BYTES;
}

/* Elsewhere the thread may be in the middle of our own code, or of a runtime's. */
static bool is_in_programs_code(uintptr_t pc)
{
    const struct module *module = module_at(pc);
    return module && (module->role == ROLE_PROGRAM ||
                      (module->role == ROLE_LIBRARY && !module_is_known_to_serve(module)));
}

bool translator_attach(void *machine_state)
{
    if (!program_is_followed() || cache_is_inherited() ||
        !is_in_programs_code(signal_pc(machine_state)))
        return false;
    struct context *context = own_context();
    if (!context || (context->is_inside && !has_jumped_out_of_handler(context, machine_state)))
        return false;
    if (context->is_inside && !context->is_lost)
        context_note_detach(context, DETACH_SIGNAL_HANDLER, 0);
    if (!context_enter(context, false))
        return false;
    resume_in_cache(context, machine_state, MODE_PROGRAM);
    return true;
}
