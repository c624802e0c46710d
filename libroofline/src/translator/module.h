/* The table of modules: the executable and the libraries that are, or have been, loaded. */
#ifndef ROOFLINE_TRANSLATOR_MODULE_H
#define ROOFLINE_TRANSLATOR_MODULE_H

#include "translator/place.h"

#include <stddef.h>

/* Whose code a module is, told from its symbols and its dependencies, not from its name. */
enum role {
    /* It works for whoever calls it by name, and for the program if a runtime calls it back. */
    ROLE_LIBRARY,
    /* The executable, generated code, or a library that itself calls OpenMP or MPI. */
    ROLE_PROGRAM,
    ROLE_OPENMP,
    ROLE_MPI,
    /* This library. Neither it nor what it calls is the program's work. */
    ROLE_SAMPLER,
    /* The dynamic linker, whose lazy binding would make a region's first run differ. */
    ROLE_LOADER,
};

enum { MAX_BUILD_ID_BYTES = 32 };

/* A module's entry is never freed or changed. One that is loaded again elsewhere has another. */
struct module {
    /* Counts up from 0. */
    size_t index;
    /* As the dynamic linker or the kernel names it. */
    const char *path;
    uint8_t build_id[MAX_BUILD_ID_BYTES];
    size_t build_id_length;
    struct span span;
    /* An address less this is its offset: the address that the module's file gives it. */
    uintptr_t bias;
    /* The addresses that its procedure linkage table jumps through. */
    struct span plt_slots;
    enum role role;
    const struct module *older;
};

/* The head of the list of all. Both are safe in a signal handler. */
const struct module *module_newest(void);

/* The newest that holds the address, or NULL. */
const struct module *module_at(uintptr_t address);

#endif
