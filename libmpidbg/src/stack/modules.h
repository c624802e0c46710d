/* The target's program and libraries, in a libdwfl session. A file is opened when it is needed. */
#ifndef MPIDBG_STACK_MODULES_H
#define MPIDBG_STACK_MODULES_H

#include "memory.h"
#include "targets/threads.h"

#include <elfutils/libdwfl.h>

enum module_role {
    ROLE_PROGRAM,
    /* The C library, the loader and the vDSO. */
    ROLE_SYSTEM,
    /* The MPI library, its bindings, its components and the libraries beneath it. */
    ROLE_MPI,
};

enum { MAX_NORETURN_IMPORTS = 16 };

struct module {
    mpid_address_t start, end;
    char *path;
    enum module_role role;
    Dwfl_Module *dwfl;
    struct memory *memory;
    /* A copy of the vDSO, which has no file. */
    char *image;
    /* The GOT slots of functions such as abort(). The count is -1 until they are needed. */
    mpid_address_t noreturn_slots[MAX_NORETURN_IMPORTS];
    int noreturn_count;
};

/* In order of address. */
struct modules {
    struct module *items;
    size_t count, capacity;
    bool out_of_memory;
    struct memory *memory;
    Dwfl *dwfl;
};

/* Returns an error code. The modules are to be closed either way. */
int modules_open(struct modules *modules, struct memory *memory, const struct threads *threads);
void modules_close(struct modules *modules);

/* NULL if the address is in none. */
struct module *module_at(const struct modules *modules, mpid_address_t address);

#endif
