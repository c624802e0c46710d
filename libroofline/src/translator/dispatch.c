/*
 * Decides where a thread goes on when a copy doesn't know: in the cache, or in the original code.
 * That is always possible, as registers and stack are then just as the program would have them.
 */
#include "dispatch.h"

#include "arch.h"
#include "cache.h"
#include "callbacks.h"
#include "clients.h"
#include "edges.h"
#include "faults.h"
#include "linux/syscalls.h"
#include "traces.h"

/* Finding traces */

struct request {
    struct place place;
    /* The exit that is not to be taken again for this place, or NULL. */
    const struct exit_record *exit;
    const struct trace_entry *entry;
    enum detach_cause why_not;
};

static void serve(void *argument)
{
    struct request *request = argument;
    const struct exit_record *exit = request->exit;
    request->entry = traces_obtain(request->place, &request->why_not);
    if (!request->entry || !exit)
        return;
    if (exit->kind == EXIT_UNLINKED)
        link_set(cache_owner_of((uintptr_t)exit), exit->detail, request->entry);
    else if (exit->kind == EXIT_RETURN_MISSED)
        lookup_add_return(exit->detail, request->entry);
}

/* NULL if the thread has detached. */
static const struct trace_entry *trace_at(struct context *context, struct place place,
                                          const struct exit_record *exit)
{
    struct request request = {place, exit, exit ? NULL : traces_find(place), DETACH_FORK};
    if (!request.entry && !cache_is_inherited())
        cache_locked(serve, &request);
    if (!request.entry)
        context_detach(context, request.why_not, place.address);
    return request.entry;
}

/* An idle worker stays: it may not be of the next group's team, and yet be given work in it. */
static bool stays(struct context *context, enum mode mode)
{
    if (!context->is_inside)
        return false;
    if (mode == MODE_RUNTIME || context_is_wanted(context))
        return true;
    context_leave(context);
    return false;
}

static uintptr_t go_to(struct context *context, struct place place, const struct exit_record *exit)
{
    if (!stays(context, place.mode))
        return place.address;
    /* Links and lookups stay within their mode. */
    if (place.mode != MODE_RUNTIME && place.mode != context->program_mode) {
        place.mode = context->program_mode;
        exit = NULL;
    }
    const struct trace_entry *entry = trace_at(context, place, exit);
    return entry ? entry->entry_pc : place.address;
}

/* Calls and returns */

static void poll_clients(struct context *context)
{
    if (clients_poll() && context->is_inside)
        clients_on_exit(context);
}

static uintptr_t call_back(struct context *context, uintptr_t address,
                           const struct gate_frame *frame)
{
    /* A thread that was born in a group is bound to its processor some time later. */
    if (!context->is_held && any_group_is_open())
        context_note_processor(context);
    callback_begin(context, address, frame_stack(frame), frame_return_address(frame));
    poll_clients(context);
    return go_to(context, (struct place){address, MODE_PROGRAM}, NULL);
}

static uintptr_t jump_to(struct context *context, struct place place,
                         const struct gate_frame *frame)
{
    if (!stays(context, place.mode))
        return place.address;
    enum detach_cause why_not;
    const struct edge *edge = edge_obtain(at_address(frame_exit(frame)->detail), place, &why_not);
    if (!edge) {
        context_detach(context, why_not, place.address);
        return place.address;
    }
    counter_change(context, edge->counter, 1);
    if (edge->is_forwarded && forward_for_runtime(context, frame_stack(frame)))
        place.mode = MODE_RUNTIME;
    return edge->is_callback ? call_back(context, place.address, frame)
                             : go_to(context, place, NULL);
}

/* A return that changes the mode is never put in a table, and so always comes here. */
static uintptr_t return_to(struct context *context, struct place place,
                           const struct gate_frame *frame)
{
    const struct trace_entry *entry =
        stays(context, place.mode) ? trace_at(context, place, NULL) : NULL;
    if (!entry)
        return place.address;
    enum mode mode = mode_after_return(context, place, entry->latest->role, frame_stack(frame));
    if (mode == place.mode)
        return go_to(context, place, frame_exit(frame));
    poll_clients(context);
    return go_to(context, (struct place){place.address, mode}, NULL);
}

/* Clients */

static uintptr_t take_poll(struct context *context, struct place place,
                           const struct exit_record *exit)
{
    if (context->is_inside)
        clients_on_poll(context, &cache_owner_of((uintptr_t)exit)->trace);
    poll_clients(context);
    struct fault fault;
    if (context->program_mode == place.mode || !fault_find(exit->detail, &fault))
        return (uintptr_t)(exit + 1);
    fault_settle_counters(context, &fault);
    return go_to(context, place, NULL);
}

/* System calls */

static uintptr_t make_syscall(struct context *context, struct place next, struct gate_frame *frame)
{
    if (!stays(context, next.mode))
        return next.address - SYSCALL_BYTES;
    if (!context->is_held && any_group_is_open())
        context_note_processor(context);
    switch (syscall_make(context, frame, next.address)) {
    case SYSCALL_MADE:
        return go_to(context, next, NULL);
    case SYSCALL_LEFT_TO_COPY:
        context->runtime_of_child = context->runtime.role;
        return (uintptr_t)(frame_exit(frame) + 1);
    default:
        return next.address - SYSCALL_BYTES;
    }
}

/* The child is still bound to its parent's context. It may share its memory, even as a process. */
static uintptr_t start_child(const struct context *parent, struct place place)
{
    machine_unbind_context();
    if (!all_threads_are_wanted() || cache_is_anothers())
        return place.address;
    struct context *context = context_claim(parent);
    if (!context || !context_enter(context, true))
        return place.address;
    context->runtime.role = parent->runtime_of_child;
    context->is_born_in_runtime = place.mode == MODE_RUNTIME;
    context->is_openmp_worker = context->is_born_in_runtime && context->runtime.role == ROLE_OPENMP;
    context_note_processor(context);
    return go_to(context, place, NULL);
}

/* The whole */

static uintptr_t take_exit(struct context *context, struct gate_frame *frame)
{
    const struct exit_record *exit = frame_exit(frame);
    struct place place = {exit->address, exit->mode}, target = {context->target, exit->mode};
    switch (exit->kind) {
    case EXIT_UNLINKED:
    case EXIT_SUSPECT:
        return go_to(context, place, exit);
    case EXIT_SYSCALL:
        return make_syscall(context, place, frame);
    case EXIT_CALLBACK:
        return call_back(context, place.address, frame);
    case EXIT_CLIENT:
        clients_on_exit(context);
        return go_to(context, place, NULL);
    case EXIT_POLL:
        return take_poll(context, place, exit);
    case EXIT_JUMP_MISSED:
        return jump_to(context, target, frame);
    case EXIT_RETURN_MISSED:
        return return_to(context, target, frame);
    case EXIT_RESUME:
        return go_to(context, target, NULL);
    default:
        return go_to(context, place, NULL);
    }
}

uintptr_t dispatch(struct gate_frame *frame)
{
    struct context *context = context_current();
    const struct exit_record *exit = frame_exit(frame);
    if (exit->kind == EXIT_CLONED) {
        long result = frame_syscall_result(frame);
        frame_end_syscall(frame, result, exit->address);
        if (result == 0)
            return start_child(context, (struct place){exit->address, exit->mode});
    }
    context->last_exit = exit;
    return take_exit(context, frame);
}
