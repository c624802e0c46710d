/* Emits the ways from a copy to the dispatcher. */
#ifndef ROOFLINE_X86_64_EXIT_H
#define ROOFLINE_X86_64_EXIT_H

#include "emit.h"
#include "translator/dispatch.h"

/* With the cache locked, before anything else is put in it. False if it is full. */
bool exits_open(void);

/* No register may be spilled. `detail` is as enum exit_kind says, or 0. */
void emit_exit(struct emitter *code, enum exit_kind kind, struct place place, uintptr_t detail);

/* A branch to the copy of a place. It leads to its exit, written later, until it is first taken. */
struct link {
    struct forward_branch branch;
    struct place place;
};
struct link emit_link(struct emitter *code, struct place place);
void emit_exit_of_link(struct emitter *code, struct link link);

#endif
