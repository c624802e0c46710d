/* Somewhere to read from. A live process and a core serve the same callbacks as a debugger. */
#ifndef MPIDBG_TARGET_H
#define MPIDBG_TARGET_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

struct target {
    mpid_callbacks_t callbacks;
    void *context;
    /* NULL where the context is a debugger's. */
    void (*close)(void *context);
    /* The subject of a sentence: "process 12". */
    char name[256];
    /* A path to the program's file that works even after it was rebuilt, or "". */
    char executable[32];
};

static inline bool target_find_symbol(const struct target *target, const char *module,
                                      const char *name, mpid_address_t *address)
{
    return target->callbacks.find_symbol &&
           target->callbacks.find_symbol(target->context, module, name, address) == 0;
}

/* The two kinds of target that the library opens itself. Each returns an error code. */
int live_open(int pid, bool stop, struct target *target);
int core_open(const char *path, struct target *target);

#endif
