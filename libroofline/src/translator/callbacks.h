/* Follows a thread through a runtime's calls to the program, such as to a loop's body. */
#ifndef ROOFLINE_TRANSLATOR_CALLBACKS_H
#define ROOFLINE_TRANSLATOR_CALLBACKS_H

#include "translator/context.h"

/* At the callback's first instruction. */
void callback_begin(struct context *context, uintptr_t function, uintptr_t stack,
                    uintptr_t return_address);

/*
 * At the first instruction of a function to which one of this library's wrappers passes a call.
 * True if a runtime has called the wrapper. The function then runs in MODE_RUNTIME.
 */
bool forward_for_runtime(struct context *context, uintptr_t stack);

/* The mode in which to go on, after a return to code of that role has left the stack at `stack`. */
enum mode mode_after_return(struct context *context, struct place place, enum role role,
                            uintptr_t stack);

#endif
