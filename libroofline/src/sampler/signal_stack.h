/* A stack for the tick's handler. A coroutine's or a split stack may lack room for a signal. */
#ifndef ROOFLINE_SIGNAL_STACK_H
#define ROOFLINE_SIGNAL_STACK_H

/* A smaller one may not hold two signals. With AMX, the kernel's frame for one takes 11 KB. */
enum { ROOMY_SIGNAL_STACK_BYTES = 32 * 1024 };

/* Gives the calling thread one, unless it has one already. NULL if none was given. */
void *signal_stack_install(void);

/* In the same thread. Takes NULL too. */
void signal_stack_remove(void *stack);

/* Leaves a small signal stack for the call. One thread at a time, with signals blocked. */
void signal_stack_call_with_room(void (*function)(void));

#endif
