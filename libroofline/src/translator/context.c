#include "context.h"

#include "arch.h"
#include "cache.h"
#include "clients.h"
#include "linux/cancellation.h"

#include <errno.h>

enum { PARENTS_THREAD = -1, VANISHED_THREAD = -2 };

/* A signal handler that takes longer than this is taken to have jumped out. */
enum { HANDLER_PATIENCE_MS = 50 };

static struct context *_Atomic newest;
static atomic_int open_group_count;
static atomic_ulong groups_opened;
static atomic_bool follows_program;
static enum mode first_mode = MODE_PROGRAM;

/* Finding */

struct context *context_newest(void)
{
    return newest;
}

struct context *translator_next_context(const struct context *context)
{
    /* A parent's contexts are older than all of its child's. */
    struct context *next = context ? context->older : newest;
    return next && !context_is_parents(next) ? next : NULL;
}

struct context *translator_context(void)
{
    pid_t thread_id = (pid_t)KERNEL(gettid, 0);
    struct context *context = newest;
    while (context && context->thread_id != thread_id)
        context = context->older;
    return context;
}

/* Forking */

void contexts_forget(void)
{
    /* They stay in the list, so that the one that the thread is bound to is still known as ours. */
    for (struct context *context = newest; context; context = context->older) {
        context->is_inside = false;
        context->thread_id = PARENTS_THREAD;
    }
    open_group_count = 0;
    follows_program = false;
}

bool context_is_parents(const struct context *context)
{
    return context->thread_id == PARENTS_THREAD;
}

/* Claiming */

/* With the cache locked, so that no counter is added meanwhile. */
static void add_context(void *added)
{
    struct space space;
    if (!space_open(&space, counters_context_bytes()))
        return;
    struct context *context = at_address(space.start);
    context->space = space;
    context->thread_id = (pid_t)KERNEL(gettid, 0);
    context->older = newest;
    context->index = newest ? newest->index + 1 : 0;
    newest = context;
    *(struct context **)added = context;
}

/* While a group is open, a context's counts must stay those of one leader's threads. */
static struct context *reuse_context(const struct context *leader)
{
    pid_t thread_id = (pid_t)KERNEL(gettid, 0);
    for (struct context *context = newest; context; context = context->older)
        if (context->thread_id == 0 && (context->leader == leader || !any_group_is_open()) &&
            atomic_compare_exchange_strong(&context->thread_id, &(pid_t){0}, thread_id))
            return context;
    return NULL;
}

struct context *context_claim(const struct context *parent)
{
    struct context *leader = (struct context *)parent;
    if (parent && parent->open_groups == 0 && parent->leader)
        leader = parent->leader;
    struct context *context = reuse_context(leader);
    if (!context)
        cache_locked(add_context, &context);
    if (!context)
        return NULL;
    context->leader = leader;
    context->is_openmp_worker = false;
    context->is_born_in_runtime = false;
    context->groups_before = groups_opened;
    translator_instrument(context, first_mode == MODE_INSTRUMENTED);
    clients_on_thread_start(context);
    return context;
}

/* Modes */

void translator_instrument(struct context *context, bool is_instrumented)
{
    context->program_mode = is_instrumented ? MODE_INSTRUMENTED : MODE_PROGRAM;
    lookup_choose_mode(context, context->program_mode);
}

void translator_instrument_all(void)
{
    first_mode = MODE_INSTRUMENTED;
}

/* Entering and leaving */

bool context_enter(struct context *context, bool is_newborn)
{
    enum detach_cause cause = DETACH_FORK;
    if (cache_is_inherited() || !machine_bind_context(context, &cause)) {
        context_detach(context, cause, 0);
        return false;
    }
    context->callback_count = 0;
    context->runtime = (struct runtime_call){0};
    context->handler_stack = 0;
    context->is_lost = context->is_in_syscall = false;
    context->native_ns =
        is_newborn || !any_group_is_open() ? 0 : thread_processor_ns(context->thread_id);
    context->is_inside = true;
    return true;
}

void context_leave(struct context *context)
{
    context->is_inside = false;
    bool was_cancelled = cancellation_take(context);
    if (!context->is_held)
        context->thread_id = 0;
    if (was_cancelled)
        cancellation_raise();
}

void context_note_detach(struct context *context, enum detach_cause cause, uintptr_t address)
{
    context->last_detach = (struct detach){cause, address};
    context->detach_count++;
    detach_remember(cause);
}

void context_detach(struct context *context, enum detach_cause cause, uintptr_t address)
{
    context_note_detach(context, cause, address);
    context_leave(context);
}

static void free_context(struct context *context)
{
    cancellation_take(context);
    context->open_regions = 0;
    context->is_held = false;
    context_leave(context);
}

void context_end_thread(struct context *context)
{
    clients_on_thread_end(context);
    context->ended_threads_ns += context_cached_ns(context);
    context->ended_threads++;
    free_context(context);
}

/* Threads that a signal took away */

static bool has_vanished(struct context *context)
{
    pid_t thread_id = context->thread_id;
    /* The exchange fails if it has ended in the usual way, or another caller has noticed. */
    return thread_id > 0 && KERNEL(tgkill, KERNEL(getpid, 0), thread_id, 0) == -ESRCH &&
           atomic_compare_exchange_strong(&context->thread_id, &thread_id, VANISHED_THREAD);
}

static bool stays_in_handler(const struct context *context)
{
    const struct timespec millisecond = {0, 1000L * 1000};
    for (int i = 0; i < HANDLER_PATIENCE_MS && context->handler_stack; i++)
        KERNEL(nanosleep, (uintptr_t)&millisecond);
    return context->handler_stack && context->is_inside;
}

void contexts_notice_lost(void)
{
    for (struct context *context = NULL; (context = translator_next_context(context));) {
        if (!context->is_inside)
            continue;
        if (has_vanished(context)) {
            if (!context->is_lost)
                context_note_detach(context, DETACH_SIGNAL_HANDLER, 0);
            free_context(context);
        } else if (!context->is_lost && stays_in_handler(context)) {
            context->is_lost = true;
            context_note_detach(context, DETACH_SIGNAL_HANDLER, 0);
        }
    }
}

/* Processors and their time */

uint64_t context_cached_ns(const struct context *context)
{
    uint64_t all_ns = thread_processor_ns(context->thread_id);
    return all_ns > context->native_ns ? all_ns - context->native_ns : 0;
}

void context_note_processor(struct context *context)
{
    unsigned pu = 0;
    KERNEL(getcpu, (uintptr_t)&pu);
    context->pu = (int)pu;
}

/* Who is wanted */

unsigned long context_open_group(struct context *context)
{
    context->open_groups++;
    open_group_count++;
    return ++groups_opened;
}

void context_close_group(struct context *context)
{
    open_group_count--;
    context->open_groups--;
}

bool any_group_is_open(void)
{
    return open_group_count > 0;
}

void contexts_follow_program(void)
{
    follows_program = true;
}

bool program_is_followed(void)
{
    return follows_program;
}
