/* The processor's state: its features, the GS base, and registers in a gate's or signal's frame. */
#include "emit.h"
#include "translator/arch.h"
#include "translator/context.h"
#include "translator/linux/kernel.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <string.h>
#include <ucontext.h>

#ifndef ARCH_SHSTK_ENABLE
#define ARCH_SHSTK_ENABLE 0x5001
#define ARCH_SHSTK_STATUS 0x5005
#endif

enum { CPUID_FEATURES = 1, CPUID_XSAVE = 0xd };

/* Features */

static bool thread_has_shadow_stack(void)
{
    uint64_t features = 0;
    return KERNEL(arch_prctl, ARCH_SHSTK_STATUS, (uintptr_t)&features) == 0 && features != 0;
}

static void measure_vector_state(void)
{
    unsigned size, offset, unused;
    gate_vector_bytes = XSAVE_HEADER_OFFSET + XSAVE_HEADER_BYTES;
    /* The first two components lie before the header. */
    for (unsigned component = 2; GATE_VECTOR_COMPONENTS >> component; component++)
        if ((GATE_VECTOR_COMPONENTS >> component & 1) &&
            __get_cpuid_count(CPUID_XSAVE, component, &size, &offset, &unused, &unused) &&
            offset + size > gate_vector_bytes)
            gate_vector_bytes = offset + size;
}

/* Only Intel's family 6 has these models. */
static bool is_skylake(unsigned signature)
{
    static const uint8_t models[] = {0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6};
    unsigned family = signature >> 8 & 0xf,
             model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
    return family == 6 && memchr(models, (int)model, sizeof models);
}

bool machine_open(struct reason *why_not)
{
    if (thread_has_shadow_stack())
        return FAIL(why_not, "exact counts can't be had with a shadow stack");
    unsigned signature = 0, features = 0, unused;
    __get_cpuid(CPUID_FEATURES, &signature, &unused, &features, &unused);
    emit_avoids_jcc_erratum = is_skylake(signature);
    if (!(features & bit_OSXSAVE) || !(features & bit_POPCNT))
        return FAIL(why_not, "exact counts need a processor with XSAVE and POPCNT");
    measure_vector_state();
    return gate_vector_bytes <= GATE_MAX_VECTOR_BYTES ||
           FAIL(why_not, "exact counts don't know this processor's layout for XSAVE");
}

/* The GS base */

static bool is_context(uintptr_t address)
{
    for (struct context *context = context_newest(); context; context = context->older)
        if ((uintptr_t)context == address)
            return true;
    return false;
}

/* A new thread inherits its parent's base, which is then no sign that the program uses it. */
static bool take_gs(const struct context *context)
{
    uintptr_t base = 0;
    KERNEL(arch_prctl, ARCH_GET_GS, (uintptr_t)&base);
    if (base == (uintptr_t)context)
        return true;
    return (base == 0 || is_context(base)) &&
           KERNEL(arch_prctl, ARCH_SET_GS, (uintptr_t)context) == 0;
}

bool machine_bind_context(struct context *context, enum detach_cause *why_not)
{
    context->machine.self = context;
    *why_not = DETACH_SHADOW_STACK;
    if (thread_has_shadow_stack())
        return false;
    *why_not = DETACH_CONTEXT_REGISTER;
    return take_gs(context);
}

void machine_unbind_context(void)
{
    KERNEL(arch_prctl, ARCH_SET_GS, 0);
}

/* The gate's frame */

const struct exit_record *frame_exit(const struct gate_frame *frame)
{
    return frame->record;
}

uintptr_t frame_stack(const struct gate_frame *frame)
{
    return (uintptr_t)(frame + 1);
}

uintptr_t frame_return_address(const struct gate_frame *frame)
{
    return *(const uintptr_t *)(frame + 1);
}

struct syscall frame_syscall(const struct gate_frame *frame)
{
    return (struct syscall){(long)frame->rax,
                            {frame->rdi, frame->rsi, frame->rdx, frame->r10, frame->r8, frame->r9}};
}

long frame_syscall_result(const struct gate_frame *frame)
{
    return (long)frame->rax;
}

void frame_end_syscall(struct gate_frame *frame, long result, uintptr_t next)
{
    frame->rax = (uint64_t)result;
    frame->rcx = next;
    frame->r11 = frame->flags;
}

void frame_abandon(struct context *context, const struct gate_frame *frame)
{
    atomic_compare_exchange_strong(&context->machine.vectors_owner, &frame, NULL);
}

bool context_is_in_gate(const struct context *context)
{
    return context->machine.vectors_owner != NULL;
}

bool gate_holds(uintptr_t pc)
{
    return pc >= (uintptr_t)gate && pc < (uintptr_t)gate_leave;
}

/* System calls */

bool machine_syscall_detaches(const struct syscall *call, enum detach_cause *cause)
{
    uint64_t request = call->arguments[0];
    *cause = request == ARCH_SHSTK_ENABLE ? DETACH_SHADOW_STACK : DETACH_CONTEXT_REGISTER;
    return call->number == SYS_arch_prctl &&
           (request == ARCH_SET_GS || request == ARCH_GET_GS || request == ARCH_SHSTK_ENABLE);
}

/*
 * Since version 2.41, glibc cancels a waiting thread only if it finds it at its own instruction.
 * A return follows that, so it can be called as a function.
 */
long machine_syscall_in_place(const struct syscall *call, uintptr_t next)
{
    const uint8_t near_return = 0xc3;
    if (next % PAGE_BYTES != 0 && *(const uint8_t *)at_address(next) == near_return)
        return call_syscall_at(next - SYSCALL_BYTES, call->number, call->arguments);
    return kernel_call(call->number, call->arguments);
}

/* A signal's frame */

uintptr_t signal_pc(const void *machine_state)
{
    return (uintptr_t)((const ucontext_t *)machine_state)->uc_mcontext.gregs[REG_RIP];
}

uintptr_t signal_stack(const void *machine_state)
{
    return (uintptr_t)((const ucontext_t *)machine_state)->uc_mcontext.gregs[REG_RSP];
}

void signal_set_pc(void *machine_state, uintptr_t pc)
{
    ((ucontext_t *)machine_state)->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

bool signal_is_at_syscall(const void *machine_state)
{
    /* The instruction leaves its own end in RCX. One that is to be restarted has been undone. */
    const greg_t *registers = ((const ucontext_t *)machine_state)->uc_mcontext.gregs;
    return registers[REG_RCX] == registers[REG_RIP] ||
           registers[REG_RCX] == registers[REG_RIP] + SYSCALL_BYTES;
}

bool signal_has_arguments_of(const void *machine_state, const struct syscall *call)
{
    static const int in_order[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    const greg_t *registers = ((const ucontext_t *)machine_state)->uc_mcontext.gregs;
    for (size_t i = 0; i < sizeof in_order / sizeof *in_order; i++)
        if ((uint64_t)registers[in_order[i]] != call->arguments[i])
            return false;
    return true;
}

void signal_restore_registers(void *machine_state, struct context *context,
                              const struct translation *translation,
                              const struct fault_point *point)
{
    static const int by_number[GENERAL_REGISTER_COUNT] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    };
    greg_t *registers = ((ucontext_t *)machine_state)->uc_mcontext.gregs;
    if (translation->held_counter != NO_COUNTER)
        *counter_in(context, translation->held_counter) =
            (uint64_t)registers[by_number[translation->machine.held_register]];
    for (int i = 0; i < GENERAL_REGISTER_COUNT; i++)
        if (point->spilled >> i & 1)
            registers[by_number[i]] = (greg_t)context->machine.spilled[i];
    registers[REG_RSP] += point->stack_lowered;
}
