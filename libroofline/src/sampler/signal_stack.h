/* A stack for the tick's handler. A coroutine's or a split stack may lack room for a signal. */
#ifndef ROOFLINE_SIGNAL_STACK_H
#define ROOFLINE_SIGNAL_STACK_H

/* Gives the calling thread one, unless it has one already. NULL if none was given. */
void *signal_stack_install(void);

/* In the same thread. Takes NULL too. */
void signal_stack_remove(void *stack);

#endif
