/* Takes a thread into the cache and out of it, in the middle of a C function. */
#ifndef ROOFLINE_TRANSLATOR_ENTRANCE_H
#define ROOFLINE_TRANSLATOR_ENTRANCE_H

#include "translator/context.h"

/* The caller goes on in the original code. Notes a detach if it should have been in the cache. */
void step_out(struct context *context);

/* The caller goes on in the cache, if the thread is wanted there and can be. */
void step_in(struct context *context);

/* Has a thread that a signal stopped go on in the cache, once the handler returns. */
void resume_in_cache(struct context *context, void *machine_state, enum mode mode);

#endif
