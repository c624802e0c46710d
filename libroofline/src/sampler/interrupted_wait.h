/*
 * A tick that a thread has blocked stays pending, and arrives as the thread begins a wait with
 * another mask, such as ppoll or sigsuspend. The kernel restarts none of those after a handler.
 */
#ifndef ROOFLINE_INTERRUPTED_WAIT_H
#define ROOFLINE_INTERRUPTED_WAIT_H

#include <ucontext.h>

/* In the tick's handler. If such a wait was about to return EINTR, the thread makes it again. */
void restart_interrupted_wait(ucontext_t *interrupted);

#endif
