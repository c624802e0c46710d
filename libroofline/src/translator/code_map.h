/* The ranges of memory that code has been copied from. All of this needs the cache locked. */
#ifndef ROOFLINE_TRANSLATOR_CODE_MAP_H
#define ROOFLINE_TRANSLATOR_CODE_MAP_H

#include "translator/module.h"

struct code_range {
    struct span span;
    /* An instruction may reach past the span, up to here. */
    uintptr_t code_end;
    /* NULL for code that the program generated. */
    const struct module *module;
    enum role role;
    /* Still as a module's file has it. Other code may change at any time, with no system call. */
    bool is_stable;
};

/* False if there is no code at that address. `generation` is how old an unstable range may be. */
bool code_map_find(uintptr_t address, unsigned long generation, struct code_range *range);

bool code_map_is_full(void);

/* These two return a span that covers all the ranges that they forgot, or an empty one. */
struct span code_map_forget(struct span span);
struct span code_map_forget_rewritten(void);

#endif
