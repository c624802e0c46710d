/* Follows a thread through a runtime's calls to the program, such as to a loop's body. */
#ifndef ROOFLINE_TRANSLATOR_CALLBACKS_H
#define ROOFLINE_TRANSLATOR_CALLBACKS_H

#include "translator/context.h"

/* At the callback's first instruction. */
void callback_begin(struct context *context, uintptr_t stack, uintptr_t return_address);

/* The mode in which to go on, after a return to code of that role has left the stack at `stack`. */
enum mode mode_after_return(struct context *context, struct place place, enum role role,
                            uintptr_t stack);

/* The runtime for which a thread in MODE_RUNTIME works, looking past this library's wrappers. */
enum role runtime_served(const struct context *context);

#endif
