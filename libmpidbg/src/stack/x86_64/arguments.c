/* Follows the arguments from an MPI function's entry, one frame after another. */
#include "stack/arguments.h"

#include "flow.h"
#include "stack/module_file.h"

enum { REGISTER_PARAMETERS = 6, MAX_FOLLOWED_FRAMES = 8 };

struct recovery {
    struct memory *memory;
    struct argument *arguments;
    /* Two copies of the argument differ, so the analysis has missed something. */
    bool is_contradicted[MAX_PARAMETERS];
};

static struct state with_arguments(const struct argument arguments[])
{
    static const int registers[REGISTER_PARAMETERS] = {RDI, RSI, RDX, RCX, R8, R9};
    struct state state = state_at_entry();
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        struct value value = {
            .number = i, .kind = VALUE_ARGUMENT, .size = (uint8_t)arguments[i].size};
        if (arguments[i].size == 0)
            continue;
        if (i < REGISTER_PARAMETERS)
            state.registers[registers[i]] = value;
        else
            state_store(&state, (int64_t)(i - REGISTER_PARAMETERS) * WORD, value.size, value,
                        false);
    }
    return state;
}

static void note_copy(struct recovery *recovery, const struct value *value, uint64_t bits)
{
    struct argument *argument = &recovery->arguments[value->number];
    if (value->size < argument->size)
        return;
    if (argument->size < WORD)
        bits = (uint32_t)bits;
    recovery->is_contradicted[value->number] |= argument->is_known && argument->value != bits;
    argument->is_known = true;
    argument->value = bits;
}

/* The frame's CFA is its caller's stack pointer. */
static void read_copies(struct recovery *recovery, const struct frame *frame, struct state state)
{
    const struct frame *caller = frame + 1;
    if (!frame->is_interrupted)
        state_forget_volatile(&state);
    for (int i = 0; i < REGISTER_COUNT; i++)
        if (is_argument(&state.registers[i]) && frame_knows(frame, i))
            note_copy(recovery, &state.registers[i], frame->registers[i]);
    for (int i = 0; frame_knows(caller, RSP) && i < state.slot_count; i++) {
        const struct slot *slot = &state.slots[i];
        uint64_t bits = 0;
        if (is_argument(&slot->value) &&
            memory_read(recovery->memory, caller->registers[RSP] + (uint64_t)slot->offset, &bits,
                        slot->value.size))
            note_copy(recovery, &slot->value, bits);
    }
}

static bool is_missing(const struct argument arguments[], const struct value *value)
{
    return is_argument(value) && !arguments[value->number].is_known;
}

static bool holds_missing_argument(const struct argument arguments[], const struct state *state)
{
    for (int i = 0; i < REGISTER_COUNT; i++)
        if (is_missing(arguments, &state->registers[i]))
            return true;
    for (int i = 0; i < state->slot_count; i++)
        if (is_missing(arguments, &state->slots[i].value))
            return true;
    return false;
}

void recover_arguments(const struct modules *modules, const struct stack *stack,
                       const struct mpi_entry *entry, struct argument arguments[MAX_PARAMETERS])
{
    struct recovery recovery = {.memory = modules->memory, .arguments = arguments};
    struct state state = with_arguments(arguments);
    mpid_address_t function = entry->address;
    for (size_t depth = 1; depth <= entry->caller && depth <= MAX_FOLLOWED_FRAMES; depth++) {
        const struct frame *frame = &stack->items[entry->caller - depth];
        struct flow_result result;
        if (!function || module_machine(frame->module) != EM_X86_64 ||
            !holds_missing_argument(arguments, &state) ||
            !flow_analyse(modules, arguments, function, &state, frame, &result))
            break;
        read_copies(&recovery, frame, result.state);
        state = state_for_callee(&result.state);
        function =
            frame->is_interrupted ? 0 : flow_resolve(modules->memory, arguments, &result.callee);
    }
    for (int i = 0; i < MAX_PARAMETERS; i++)
        arguments[i].is_known &= !recovery.is_contradicted[i];
}

const char *recovery_limitation(void)
{
    return NULL;
}
