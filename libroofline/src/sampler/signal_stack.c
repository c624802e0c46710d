#include "signal_stack.h"

#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

/* The program's own SA_ONSTACK handlers come here too. The guard is the largest size of a page. */
enum { GUARD_BYTES = 64 * 1024, STACK_BYTES = 128 * 1024 };

void *signal_stack_install(void)
{
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
        return NULL;
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED)
        return NULL;
    stack_t ours = {.ss_sp = guard + GUARD_BYTES, .ss_size = STACK_BYTES};
    if (mprotect(ours.ss_sp, ours.ss_size, PROT_READ | PROT_WRITE) == 0 &&
        sigaltstack(&ours, NULL) == 0)
        return ours.ss_sp;
    munmap(guard, GUARD_BYTES + STACK_BYTES);
    return NULL;
}

void signal_stack_remove(void *stack)
{
    stack_t current;
    if (!stack || sigaltstack(NULL, &current) != 0)
        return;
    /* Disabling it fails in a thread that ends inside a handler, and so stands on it. */
    if (current.ss_sp != stack || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        munmap((char *)stack - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
}

void signal_stack_call_with_room(void (*function)(void))
{
    static char stack[STACK_BYTES];
    static ucontext_t caller, callee;
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_ONSTACK) ||
        current.ss_size >= ROOMY_SIGNAL_STACK_BYTES || getcontext(&callee) != 0) {
        function();
        return;
    }
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    callee.uc_link = &caller;
    makecontext(&callee, function, 0);
    swapcontext(&caller, &callee);
}
