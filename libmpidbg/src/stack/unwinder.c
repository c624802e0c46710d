#include "unwinder.h"

#include "array.h"
#include "error.h"
#include "module_file.h"
#include "x86_64/registers.h"

#include <inttypes.h>

/* libdwfl's callbacks. It knows a thread by its place in the list, counted from 1. */

static pid_t no_next_thread(Dwfl *dwfl, void *unwinder, void **thread)
{
    (void)dwfl, (void)unwinder, (void)thread;
    return 0;
}

static bool get_thread(Dwfl *dwfl, pid_t place, void *data, void **thread)
{
    (void)dwfl;
    struct unwinder *unwinder = data;
    *thread = &unwinder->threads.items[place - 1];
    return true;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
    (void)dwfl;
    struct unwinder *unwinder = data;
    return MEMORY_READ(unwinder->memory, address, word);
}

static bool set_registers(Dwfl_Thread *dwfl_thread, void *data)
{
    const mpid_registers_t *registers = &((const struct thread *)data)->registers;
    /* libdwfl takes as many as the processor has, and refuses the rest. */
    for (size_t i = 0; i < sizeof registers->general / sizeof *registers->general; i++)
        if (!dwfl_thread_state_registers(dwfl_thread, (int)i, 1, &registers->general[i]))
            break;
    dwfl_thread_state_register_pc(dwfl_thread, registers->pc);
    return true;
}

static void add_thread(void *data, int64_t id, const mpid_registers_t *registers)
{
    struct unwinder *unwinder = data;
    unwinder->out_of_memory |= !threads_add(&unwinder->threads, id, registers);
}

static void unwinder_close(struct unwinder *unwinder)
{
    modules_close(&unwinder->modules);
    free(unwinder->threads.items);
    free(unwinder);
}

static int attach(struct unwinder *unwinder, const struct target *target)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = no_next_thread,
                                                    .get_thread = get_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    if (target->callbacks.list_threads(target->context, add_thread, unwinder) != 0 ||
        unwinder->threads.count == 0)
        return ERROR(MPID_ERR_READ, "can't read the registers of any thread of %s", target->name);
    if (unwinder->out_of_memory)
        return OUT_OF_MEMORY();
    int error = modules_open(&unwinder->modules, unwinder->memory, &unwinder->threads);
    unwinder->is_attached =
        !error && dwfl_attach_state(unwinder->modules.dwfl, NULL, 1, &callbacks, unwinder);
    return error;
}

int unwinder_open(mpid_process_handle_t *process)
{
    if (!process)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the process is NULL");
    if (process->unwinder)
        return MPID_SUCCESS;
    const struct target *target = &process->target;
    if (!target->callbacks.list_threads || !target->callbacks.list_modules)
        return ERROR(MPID_ERR_UNAVAILABLE,
                     "the threads of %s are unavailable: it is read while it runs, or through "
                     "callbacks that list no threads and modules",
                     target->name);
    struct unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (!unwinder)
        return OUT_OF_MEMORY();
    unwinder->memory = &process->memory;
    int error = attach(unwinder, target);
    if (error) {
        unwinder_close(unwinder);
        return error;
    }
    process->unwinder = unwinder;
    process->close_unwinder = unwinder_close;
    return MPID_SUCCESS;
}

/* Unwinding */

struct walk {
    const struct modules *modules;
    struct stack *stack;
    bool out_of_memory;
};

#ifdef HAVE_FRAME_REGISTERS
static void restore_registers(Dwfl_Frame *state, const struct frame *callee, struct frame *frame)
{
    if (module_machine(frame->module) != EM_X86_64)
        return;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (dwfl_frame_reg(state, i, &frame->registers[i]) == 0)
            frame->known |= 1U << i;
    /* libdw 0.188 forgets rbx across a function that leaves it alone. */
    if (callee && !frame_knows(frame, RBX) && frame_knows(frame, R12) && frame_knows(callee, RBX)) {
        frame->registers[RBX] = callee->registers[RBX];
        frame->known |= 1U << RBX;
    }
}
#else
static void restore_registers(Dwfl_Frame *state, const struct frame *callee, struct frame *frame)
{
    (void)state, (void)callee, (void)frame;
}
#endif

static int add_frame(Dwfl_Frame *state, void *data)
{
    struct walk *walk = data;
    struct stack *stack = walk->stack;
    struct frame frame = {0};
    if (stack->count == MAX_FRAMES || !dwfl_frame_pc(state, &frame.pc, &frame.is_interrupted))
        return DWARF_CB_ABORT;
    frame.module = module_at(walk->modules, frame_instruction(&frame));
    restore_registers(state, stack->count > 0 ? &stack->items[stack->count - 1] : NULL, &frame);
    walk->out_of_memory = !ARRAY_MAKE_ROOM(stack);
    if (walk->out_of_memory)
        return DWARF_CB_ABORT;
    stack->items[stack->count++] = frame;
    /* Without the file's unwind table libdwfl would guess, by a frame pointer. */
    return module_machine(frame.module) == EM_NONE ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* libdwfl also ends without an error where it can't read a return address. */
static bool is_outermost(const struct frame *frame)
{
    Dwarf_Addr bias;
    Dwarf_Frame *rules = NULL;
    Dwarf_Op buffer[3], *operations = NULL;
    size_t count = 0;
    Dwarf_CFI *cfi = frame->module ? dwfl_module_eh_cfi(frame->module->dwfl, &bias) : NULL;
    if (!cfi || dwarf_cfi_addrframe(cfi, frame_instruction(frame) - bias, &rules) != 0)
        return false;
    int return_address = dwarf_frame_info(rules, NULL, NULL, NULL);
    bool is_undefined =
        dwarf_frame_register(rules, return_address, buffer, &operations, &count) == 0 &&
        count == 0 && operations == buffer;
    free(rules);
    return is_undefined;
}

static int unwind_nth(struct unwinder *unwinder, size_t nth, struct stack *stack)
{
    struct walk walk = {&unwinder->modules, stack, false};
    if (unwinder->is_attached)
        dwfl_getthread_frames(unwinder->modules.dwfl, (pid_t)nth + 1, add_frame, &walk);
    if (walk.out_of_memory || !ARRAY_MAKE_ROOM(stack))
        return OUT_OF_MEMORY();
    mpid_address_t pc = unwinder->threads.items[nth].registers.pc;
    if (stack->count == 0)
        stack->items[stack->count++] =
            (struct frame){.pc = pc, .is_interrupted = true, .module = module_at(walk.modules, pc)};
    stack->is_truncated = !is_outermost(&stack->items[stack->count - 1]);
    return MPID_SUCCESS;
}

int unwind(mpid_process_handle_t *process, int64_t thread, struct stack *stack)
{
    *stack = (struct stack){0};
    int error = unwinder_open(process);
    if (error)
        return error;
    for (size_t i = 0; i < process->unwinder->threads.count; i++)
        if (process->unwinder->threads.items[i].id == thread)
            return unwind_nth(process->unwinder, i, stack);
    return ERROR(MPID_ERR_NOT_FOUND, "%s has no thread %" PRId64, process->target.name, thread);
}
