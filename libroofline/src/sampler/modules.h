/*
 * The executables and shared libraries that the process has, or has had. Every function here may be
 * called from a signal handler, and none is a cancellation point.
 */
#ifndef ROOFLINE_MODULES_H
#define ROOFLINE_MODULES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum module_kind {
    MODULE_PROGRAM,
    MODULE_MPI,
    MODULE_OPENMP,
    /* Works for whoever calls it, as libc does. */
    MODULE_SYSTEM,
    /* This library, and its decoder. */
    MODULE_OURS,
};

enum { MAX_MODULES = 4096, LONGEST_BUILD_ID = 32 };

/* A module never moves, and keeps its index after it is unloaded. */
struct loaded_module {
    size_t index;
    /* NULL for the first module, which stands for all code that has no file. */
    const char *path;
    /* An address in memory, less this, is the address in the file's tables. */
    uintptr_t bias;
    uintptr_t header, code_start, code_end;
    uint64_t inode;
    /* Both are 0 if the file is gone. */
    uint64_t size, mtime_ns;
    size_t build_id_length;
    unsigned char build_id[LONGEST_BUILD_ID];
    enum module_kind kind;
    atomic_bool is_loaded;
    bool is_in_maps;
};

/* Reads the process's mappings again. False if they can't be read, or a thread is at it already. */
bool modules_refresh(void);

/* Forgets, far more cheaply, the modules that are no longer mapped. */
void modules_notice_unloads(void);

/* The loaded module whose code holds `address`, as of the last refresh, or NULL. */
const struct loaded_module *modules_find(uintptr_t address);

/* For an address that is being run: refreshes if need be. NULL only if that fails. */
const struct loaded_module *modules_locate(uintptr_t address);

size_t modules_count(void);
const struct loaded_module *modules_at(size_t index);

void modules_after_fork(void);

#endif
