#include "callbacks.h"

#include "translation.h"

/* Returns the outermost callback that is over, or NULL. There may be several after a longjmp. */
static const struct callback *drop_callbacks_below(struct context *context, uintptr_t stack)
{
    const struct callback *dropped = NULL;
    while (context->callback_count > 0 &&
           context->callbacks[context->callback_count - 1].stack < stack)
        dropped = &context->callbacks[--context->callback_count];
    return dropped;
}

void callback_begin(struct context *context, uintptr_t function, uintptr_t stack,
                    uintptr_t return_address)
{
    drop_callbacks_below(context, stack + 1);
    /* Without its record, the runtime is left on the first return to the program's own code. */
    if (context->callback_count < MAX_CALLBACKS)
        context->callbacks[context->callback_count++] =
            (struct callback){function, stack, return_address, context->runtime};
}

enum mode mode_after_return(struct context *context, struct place place, enum role role,
                            uintptr_t stack)
{
    if (place.mode == MODE_RUNTIME)
        return role_mode(role, MODE_RUNTIME);
    const struct callback *ended = drop_callbacks_below(context, stack);
    bool is_to_caller = ended && ended->return_address == place.address;
    enum mode mode = role_mode(role, is_to_caller ? MODE_RUNTIME : place.mode);
    if (mode != MODE_RUNTIME)
        return mode;
    context->runtime = ended ? ended->runtime : (struct runtime_call){0};
    /* A team that this library started works for OpenMP from then on. */
    if (role == ROLE_OPENMP || role == ROLE_MPI)
        context->runtime.role = role;
    return mode;
}

static bool is_ours(uintptr_t address)
{
    const struct module *module = module_at(address);
    return module && module->role == ROLE_SAMPLER;
}

bool forward_for_runtime(struct context *context, uintptr_t stack)
{
    drop_callbacks_below(context, stack);
    if (context->callback_count == 0)
        return false;
    const struct callback *latest = &context->callbacks[context->callback_count - 1];
    /* This library also calls its own wrappers, and the record of such a call may outlast it. */
    if (!is_ours(latest->function) || is_ours(latest->return_address))
        return false;
    context->runtime = (struct runtime_call){stack, latest->runtime.role};
    return true;
}
