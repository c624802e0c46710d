#include "call_site.h"

#include "module_file.h"
#include "x86_64/plt.h"

#include <string.h>

/* The caller's instruction still names a function that has since made a tail call. */
static bool name_by_instruction(const struct frame *caller, struct mpi_entry *entry)
{
    const struct module *module = caller->module;
    if (module_machine(module) != EM_X86_64)
        return false;
    struct call_target target = call_target_before(module, caller->pc);
    if (target.slot) {
        if (!MEMORY_READ(module->memory, target.slot, &entry->address))
            entry->address = 0;
        return mpi_function_of_symbol(module_import_at(module, target.slot), &entry->function);
    }
    return target.function && module->role == ROLE_PROGRAM &&
           mpi_function_of_symbol(module_symbol_at(module, target.function, &entry->address),
                                  &entry->function) &&
           entry->address == target.function;
}

/* For a call through a pointer, and for a tail call in the program. */
static bool name_by_symbol(const struct frame *caller, const struct frame *callee,
                           struct mpi_entry *entry)
{
    if (caller->module == callee->module && !frame_has_role(caller, ROLE_PROGRAM))
        return false;
    const char *symbol =
        module_symbol_at(callee->module, frame_instruction(callee), &entry->address);
    return mpi_function_of_symbol(symbol, &entry->function);
}

/* Programs have functions of their own with names such as mpi_exchange. */
static bool belongs_to_mpi(const struct frame *callee, const struct mpi_function *function)
{
    return function->signature || frame_has_role(callee, ROLE_MPI);
}

static bool find_entry(const struct stack *stack, size_t index, struct mpi_entry *entry)
{
    const struct frame *caller = &stack->items[index], *callee = caller - 1;
    *entry = (struct mpi_entry){.caller = index};
    if (caller->is_interrupted)
        return false;
    return (name_by_instruction(caller, entry) && belongs_to_mpi(callee, &entry->function)) ||
           (name_by_symbol(caller, callee, entry) && belongs_to_mpi(callee, &entry->function));
}

/*
 * An inner call is a part of an outer one if a binding, a profiling wrapper or the MPI itself made
 * it. If the program made it, in a callback, it is the call that the thread waits in.
 */
static bool is_part_of(const struct stack *stack, const struct mpi_entry *inner,
                       const struct mpi_entry *outer)
{
    const struct frame *caller = &stack->items[inner->caller];
    return frame_has_role(caller, ROLE_MPI) || caller->module == caller[-1].module ||
           strcmp(inner->function.name, outer->function.name) == 0;
}

static void take_entry(struct call_site *site, const struct mpi_entry *entry)
{
    site->program = *entry;
    if (strcmp(site->c_function.function.name, entry->function.name) != 0)
        site->c_function = entry->function.is_c_binding ? *entry : (struct mpi_entry){0};
}

/* One past the outermost of the first run of MPI's frames from `first` on, or 0 if there is none.
 */
static size_t end_of_mpi_frames(const struct stack *stack, size_t first)
{
    while (first < stack->count && !frame_has_role(&stack->items[first], ROLE_MPI))
        first++;
    if (first == stack->count)
        return 0;
    while (first < stack->count && frame_has_role(&stack->items[first], ROLE_MPI))
        first++;
    return first;
}

static bool is_mpi_thread(const struct stack *stack)
{
    size_t outermost = stack->count - 1;
    while (outermost > 0 && frame_has_role(&stack->items[outermost], ROLE_SYSTEM))
        outermost--;
    return !stack->is_truncated && frame_has_role(&stack->items[outermost], ROLE_MPI);
}

struct call_site find_call_site(const struct stack *stack)
{
    struct call_site site = {.is_mpi_thread = is_mpi_thread(stack)};
    if (site.is_mpi_thread)
        return site;
    for (size_t i = 1; i < stack->count; i++) {
        struct mpi_entry entry;
        if (!find_entry(stack, i, &entry))
            continue;
        if (site.program.caller && !is_part_of(stack, &site.program, &entry))
            break;
        take_entry(&site, &entry);
    }
    if (site.program.caller && !frame_has_role(&stack->items[site.program.caller], ROLE_MPI))
        return site;
    /* The program's own call has no name, so an inner one must not pass for it. */
    return (struct call_site){.program.caller = end_of_mpi_frames(stack, site.program.caller)};
}
