/* Makes the program's system calls for it, and acts on those that bear on its copies. */
#ifndef ROOFLINE_LINUX_SYSCALLS_H
#define ROOFLINE_LINUX_SYSCALLS_H

#include "translator/context.h"

enum syscall_outcome {
    SYSCALL_MADE,
    /* The call starts a thread or a process, which can't return through the gate. */
    SYSCALL_LEFT_TO_COPY,
    /* The thread has detached. */
    SYSCALL_LEFT_TO_ORIGINAL,
};

/* `next` is the address that follows the program's instruction. */
enum syscall_outcome syscall_make(struct context *context, struct gate_frame *frame,
                                  uintptr_t next);

#endif
