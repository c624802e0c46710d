#include "syscalls.h"

#include "signals.h"
#include "translator/arch.h"
#include "translator/cache.h"
#include "translator/clients.h"
#include "translator/traces.h"

#include <sys/shm.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

/* Calls that change mappings */

/* The addresses at which a call may replace code. */
struct targets {
    struct span first, second;
};

static struct span span_of(uint64_t start, uint64_t size)
{
    return (struct span){start, start + size};
}

static struct targets targets_of(const struct syscall *call)
{
    const uint64_t *arguments = call->arguments;
    struct targets targets = {0};
    switch (call->number) {
    case SYS_mmap:
        if (arguments[3] & MAP_FIXED)
            targets.first = span_of(arguments[0], arguments[1]);
        break;
    case SYS_mremap:
        if (arguments[3] & MREMAP_FIXED)
            targets.second = span_of(arguments[4], arguments[2]);
        targets.first = span_of(arguments[0], arguments[1]);
        break;
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        targets.first = span_of(arguments[0], arguments[1]);
        break;
    case SYS_shmat:
        /* The segment's size is not among the arguments. */
        if (arguments[2] & SHM_REMAP)
            targets.first = (struct span){page_of(arguments[1]), UINTPTR_MAX};
        break;
    default:
        break;
    }
    return targets;
}

static void suspect_targets(void *argument)
{
    const struct targets *targets = argument;
    traces_suspect(targets->first);
    if (targets->second.end != 0)
        traces_suspect(targets->second);
}

/* Suspects before, as addresses may be reused at once, and after, for copies made meanwhile. */
static long change_mapping(const struct syscall *call, struct targets targets)
{
    cache_locked(suspect_targets, &targets);
    long result = kernel_call(call->number, call->arguments);
    cache_locked(suspect_targets, &targets);
    return result;
}

/* All calls */

static long make(struct context *context, const struct syscall *call, uintptr_t next)
{
    struct targets targets = targets_of(call);
    if ((targets.first.end != 0 || targets.second.end != 0) && !cache_is_inherited())
        return change_mapping(call, targets);
    if (call->number == SYS_rt_sigaction)
        return signals_sigaction(call->arguments);
    if (call->number == SYS_exit_group || call->number == SYS_execve ||
        call->number == SYS_execveat)
        clients_on_process_end(context);
    context->syscalls_begun++;
    context->syscall = *call;
    context->is_in_syscall = true;
    long result = machine_syscall_in_place(call, next);
    context->is_in_syscall = false;
    return result;
}

static bool starts_child(long number)
{
#ifdef SYS_fork
    if (number == SYS_fork || number == SYS_vfork)
        return true;
#endif
    return number == SYS_clone || number == SYS_clone3;
}

static bool detaches(const struct syscall *call, enum detach_cause *cause)
{
    if (call->number != SYS_rt_sigreturn)
        return machine_syscall_detaches(call, cause);
    *cause = DETACH_SIGNAL_HANDLER;
    return true;
}

enum syscall_outcome syscall_make(struct context *context, struct gate_frame *frame, uintptr_t next)
{
    struct syscall call = frame_syscall(frame);
    if (starts_child(call.number))
        return SYSCALL_LEFT_TO_COPY;
    enum detach_cause cause;
    if (detaches(&call, &cause)) {
        context_detach(context, cause, next - SYSCALL_BYTES);
        if (cause == DETACH_CONTEXT_REGISTER)
            machine_unbind_context();
        return SYSCALL_LEFT_TO_ORIGINAL;
    }
    if (call.number == SYS_exit) {
        frame_abandon(context, frame);
        context_end_thread(context);
        kernel_call(call.number, call.arguments);
    }
    frame_end_syscall(frame, make(context, &call, next), next);
    return SYSCALL_MADE;
}

bool translator_interrupted_syscall(const void *machine_state, long *number)
{
    const struct context *context = translator_context();
    if (!context || !context->is_in_syscall)
        return false;
    *number = context->syscall.number;
    /* A handler that runs natively may have interrupted that call, and be making its own. */
    return signal_has_arguments_of(machine_state, &context->syscall);
}
