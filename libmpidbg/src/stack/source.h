/* From an address to functions, files and lines, through a module's debug information. */
#ifndef MPIDBG_STACK_SOURCE_H
#define MPIDBG_STACK_SOURCE_H

#include "modules.h"

enum { MAX_INLINE_DEPTH = 32 };

/* The strings last as long as the module. Any may be NULL. */
struct source_location {
    /* As the compiler names it, which for C++ is mangled. */
    const char *function;
    /* The file's path, and the folder that a relative one starts from. */
    const char *file, *folder;
    int line;
};

/* The functions at an address, innermost first, of which all but the last are inlined. At least 1.
 */
int source_locations(const struct module *module, mpid_address_t address,
                     struct source_location locations[MAX_INLINE_DEPTH]);

/* For free(). NULL if the name isn't C++'s, or if this machine has no C++ library. */
char *demangle(const char *name);

#endif
