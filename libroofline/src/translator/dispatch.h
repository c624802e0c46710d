/* What a copy tells the dispatcher, when it doesn't know where to go on. */
#ifndef ROOFLINE_TRANSLATOR_DISPATCH_H
#define ROOFLINE_TRANSLATOR_DISPATCH_H

#include "translator/machine.h"
#include "translator/place.h"

enum exit_kind {
    /* The link that is the detail is to go straight to the place's copy from now on. */
    EXIT_UNLINKED,
    /* The copy of the place may be out of date. */
    EXIT_SUSPECT,
    /* A runtime calls the program's own function. */
    EXIT_CALLBACK,
    /* The place follows a system call, which the dispatcher is to make... */
    EXIT_SYSCALL,
    /* ...or has had the code after its record make, since it returns in two threads. */
    EXIT_CLONED,
    /* A client's code has asked for its on_exit. */
    EXIT_CLIENT,
    /* It is time to poll. The detail is a fault point, to which the code after the record leads. */
    EXIT_POLL,
    /* For the rest, the address is the context's `target`. This one's detail is a branch_site. */
    EXIT_JUMP_MISSED,
    EXIT_RETURN_MISSED,
    EXIT_RESUME,
};

/* Lies in the cache, after the call to the gate, which reads the first member itself. */
struct __attribute__((packed)) exit_record {
    uintptr_t address;
    uintptr_t detail;
    uint8_t kind;
    uint8_t mode;
};

struct syscall {
    long number;
    uint64_t arguments[6];
};

/* Returns where the thread goes on: in the cache, or in the original code. */
uintptr_t dispatch(struct gate_frame *frame);

#endif
