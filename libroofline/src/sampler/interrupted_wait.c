#include "interrupted_wait.h"

#ifdef __x86_64__

#include "modules.h"

#ifdef ROOFLINE_HAVE_EXACT
#include "translator/client.h"
#endif

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

enum { NO_CALL = -1, SYSCALL_LENGTH = 2, MOVE_TO_EAX = 0xb8, BYTES_SEARCHED = 24 };

static bool is_wait_with_mask(long number)
{
    return number == SYS_ppoll || number == SYS_pselect6 || number == SYS_rt_sigsuspend ||
           number == SYS_epoll_pwait || number == SYS_epoll_pwait2;
}

/* The result has replaced the call's number, but libc loads that as a constant just before. */
static long wait_loaded_before(uintptr_t site)
{
    if (!modules_find(site - BYTES_SEARCHED))
        return NO_CALL;
    int32_t number;
    for (size_t distance = 1 + sizeof number; distance <= BYTES_SEARCHED; distance++) {
        const uint8_t *move = (const uint8_t *)site - distance; // NOLINT(performance-no-int-to-ptr)
        memcpy(&number, move + 1, sizeof number);
        if (*move == MOVE_TO_EAX && is_wait_with_mask(number))
            return number;
    }
    return NO_CALL;
}

static long interrupted_call(const ucontext_t *interrupted)
{
#ifdef ROOFLINE_HAVE_EXACT
    long number;
    if (translator_interrupted_syscall(interrupted, &number))
        return number;
#endif
    return wait_loaded_before((uintptr_t)interrupted->uc_mcontext.gregs[REG_RIP] - SYSCALL_LENGTH);
}

void restart_interrupted_wait(ucontext_t *interrupted)
{
    greg_t *registers = interrupted->uc_mcontext.gregs;
    /* The instruction of a system call leaves its own end in RCX. */
    if (registers[REG_RAX] != -EINTR || registers[REG_RCX] != registers[REG_RIP])
        return;
    long number = interrupted_call(interrupted);
    if (!is_wait_with_mask(number))
        return;
    registers[REG_RAX] = number;
    registers[REG_RIP] -= SYSCALL_LENGTH;
}

#else

/* On AArch64 the result replaces the call's first argument, which is then lost. */
void restart_interrupted_wait(ucontext_t *interrupted)
{
    (void)interrupted;
}

#endif
