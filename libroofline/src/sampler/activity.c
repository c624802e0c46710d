#include "activity.h"

#ifdef ROOFLINE_HAVE_EXACT
#include "translator/client.h"
#endif

/* Every page is a multiple of this, so the stack can be read up to the next such boundary. */
enum { SMALLEST_PAGE = 4096, MAX_STACK_WORDS = 128 };

struct registers {
    uintptr_t pc, stack;
    /* 0 where calls leave the return address on the stack. */
    uintptr_t link;
};

static struct registers registers_of(const mcontext_t *machine)
{
#if defined __x86_64__
    return (struct registers){(uintptr_t)machine->gregs[REG_RIP],
                              (uintptr_t)machine->gregs[REG_RSP], 0};
#elif defined __aarch64__
    return (struct registers){machine->pc, machine->sp, machine->regs[30]};
#else
    (void)machine;
    return (struct registers){0};
#endif
}

/* Our wrappers work for their callers, as the system's code does. */
static enum module_kind kind_at(uintptr_t address)
{
    const struct loaded_module *module = address >= SMALLEST_PAGE ? modules_find(address) : NULL;
    return module && module->kind != MODULE_OURS ? module->kind : MODULE_SYSTEM;
}

/*
 * Finds who called the system's code, as the first address on the stack that leads out of it. An
 * unwinder would be surer, but one that meets wrong tables crashes, and libc's frames are few.
 */
static enum module_kind kind_of_caller(const struct registers *registers)
{
    enum module_kind kind = kind_at(registers->link);
    uintptr_t slot = registers->stack & -sizeof slot, end = (slot | (SMALLEST_PAGE - 1)) + 1;
    for (int i = 0; kind == MODULE_SYSTEM && i < MAX_STACK_WORDS && slot < end; i++) {
        kind = kind_at(*(const uintptr_t *)slot); // NOLINT(performance-no-int-to-ptr)
        slot += sizeof slot;
    }
    return kind;
}

static bool identify_native(const ucontext_t *interrupted, struct time_sample *sample)
{
    static const enum activity activities[] = {[MODULE_PROGRAM] = ACTIVITY_COMPUTE,
                                               [MODULE_MPI] = ACTIVITY_MPI,
                                               [MODULE_OPENMP] = ACTIVITY_OPENMP,
                                               [MODULE_OURS] = ACTIVITY_OVERHEAD};
    struct registers registers = registers_of(&interrupted->uc_mcontext);
    sample->pc = registers.pc;
    sample->module = sample->pc ? modules_locate(sample->pc) : NULL;
    if (!sample->module)
        return false;
    enum module_kind kind = sample->module->kind;
    if (kind == MODULE_SYSTEM)
        kind = kind_of_caller(&registers);
    if (kind != MODULE_SYSTEM)
        sample->activity = activities[kind];
    return true;
}

#ifdef ROOFLINE_HAVE_EXACT

static bool identify_copy(const struct program_location *location, struct time_sample *sample)
{
    if (location->is_in_translator || location->runtime == ROLE_SAMPLER)
        sample->activity = ACTIVITY_OVERHEAD;
    else if (location->runtime == ROLE_MPI)
        sample->activity = ACTIVITY_MPI;
    else
        sample->activity = location->runtime == ROLE_OPENMP ? ACTIVITY_OPENMP : ACTIVITY_COMPUTE;
    sample->is_translating = location->is_translating;
    if (sample->activity == ACTIVITY_OVERHEAD)
        return true;
    sample->pc = location->address;
    sample->is_recording = location->trace->place.mode == MODE_INSTRUMENTED;
    sample->module = modules_locate(sample->pc);
    if (sample->module && sample->module->kind == MODULE_OURS)
        sample->activity = ACTIVITY_OVERHEAD;
    return sample->module;
}

bool activity_identify(ucontext_t *interrupted, struct time_sample *sample)
{
    struct program_location location = translator_locate(interrupted);
    if (location.trace || location.is_in_translator)
        return identify_copy(&location, sample);
    if (!identify_native(interrupted, sample))
        return false;
    if (sample->activity == ACTIVITY_COMPUTE &&
        (translator_attach(interrupted) || translator_context()))
        sample->activity = ACTIVITY_UNCOUNTED;
    return true;
}

#else

bool activity_identify(ucontext_t *interrupted, struct time_sample *sample)
{
    return identify_native(interrupted, sample);
}

#endif
