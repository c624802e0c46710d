/* Where a call instruction leads. Only the forms that reach a named function are known. */
#ifndef MPIDBG_STACK_X86_64_PLT_H
#define MPIDBG_STACK_X86_64_PLT_H

#include "stack/modules.h"

/* At most one is not 0. */
struct call_target {
    /* The GOT slot of an import, reached through the PLT or straight from the call. */
    mpid_address_t slot;
    /* A function of the same module. */
    mpid_address_t function;
};

/* The target of the call that ends at a return address. */
struct call_target call_target_before(const struct module *module, mpid_address_t return_address);

#endif
