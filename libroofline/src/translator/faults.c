#include "faults.h"

#include "arch.h"
#include "cache.h"
#include "callbacks.h"

/* The last point at or before `pc`, or NULL. */
static struct fault_point *point_before(const struct translation *translation, uintptr_t pc)
{
    struct fault_point *found = NULL;
    if (pc - translation->head >= translation->length)
        return NULL;
    for (size_t i = 0; i < translation->point_count; i++)
        if (translation->head + translation->points[i].offset <= pc)
            found = &translation->points[i];
    return found;
}

bool fault_find(uintptr_t pc, struct fault *fault)
{
    fault->translation = cache_owner_of(pc);
    fault->point = fault->translation ? point_before(fault->translation, pc) : NULL;
    return fault->point && fault->translation->head + fault->point->offset == pc;
}

struct place fault_place(const struct fault *fault)
{
    const struct trace *trace = &fault->translation->trace;
    return (struct place){trace_address_of(trace, fault->point->instruction), trace->place.mode};
}

static void add_counter_of_point(void *argument)
{
    const struct fault *fault = argument;
    struct fault_point *point = fault->point;
    if (point->instead == NO_COUNTER)
        point->instead = counter_add((struct counter){&fault->translation->trace, 0, point->first,
                                                      point->instruction, COUNTER_RUNS});
}

void fault_settle_counters(struct context *context, const struct fault *fault)
{
    const struct fault_point *point = fault->point;
    counter_change(context, point->too_early, -1);
    if (point->first == point->instruction)
        return;
    if (point->instead == NO_COUNTER)
        cache_locked(add_counter_of_point, (void *)fault);
    if (point->instead == NO_COUNTER)
        context_note_detach(context, DETACH_CACHE_FULL, fault_place(fault).address);
    counter_change(context, point->instead, 1);
}

/* The thread is then in that handler, or has jumped out of it, whatever the handler interrupted. */
static bool follows_other_handler(const struct context *context, const void *machine_state)
{
    return context->handler_stack && context->handler_stack != signal_stack(machine_state);
}

struct program_location translator_locate(const void *machine_state)
{
    uintptr_t pc = signal_pc(machine_state);
    const struct context *context = translator_context();
    struct program_location location = {.address = pc};
    if (!context || !context->is_inside)
        return location;
    const struct exit_record *exit = context_is_in_gate(context) ? context->last_exit : NULL;
    const struct translation *translation = cache_owner_of(pc);
    if (!cache_holds(pc) && exit && !follows_other_handler(context, machine_state)) {
        location.is_in_translator = !context->is_in_syscall;
        location.is_translating = exit->kind == EXIT_UNLINKED || exit->kind == EXIT_JUMP_MISSED ||
                                  exit->kind == EXIT_RETURN_MISSED;
        pc = (uintptr_t)exit;
        translation = cache_owner_of(pc);
    }
    location.is_in_translator |= cache_holds(pc) && !translation;
    if (!translation)
        return location;
    const struct fault_point *point = point_before(translation, pc);
    location.trace = &translation->trace;
    location.address = point ? trace_address_of(location.trace, point->instruction)
                             : location.trace->place.address;
    if (translation->role == ROLE_OPENMP || translation->role == ROLE_MPI)
        location.runtime = translation->role;
    else if (location.trace->place.mode == MODE_RUNTIME)
        location.runtime = context->runtime.role;
    return location;
}
