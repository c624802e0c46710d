/* Fills the table of modules, and works out which of them only serve OpenMP or MPI. */
#ifndef ROOFLINE_LINUX_MODULES_H
#define ROOFLINE_LINUX_MODULES_H

#include "translator/linux/elf_image.h"

/* With the cache locked. Finds the module in the table, or adds it. NULL if there is no room. */
const struct module *module_learn(const struct elf_image *image, const char *path);

/* With the cache locked. Another has been loaded over some of it. */
bool module_is_replaced(const struct module *module);

/* With the cache locked, after module_serves_runtime(). The program links it, or has called it. */
bool module_is_programs(const struct module *module);

/* With the cache locked. The program has called the module. */
void module_note_use_by_program(const struct module *module);

/*
 * With the cache locked. True for what a runtime or this library links, such as libc or UCX, and
 * for the plug-ins of those. A runtime that calls any other library is calling the program back.
 */
bool module_serves_runtime(const struct module *module);

/* The same without the lock, and so without regard to modules that came after the last call. */
bool module_is_known_to_serve(const struct module *module);

/* The rest are for code that is out of the cache, where libc may be called. */

void modules_learn_all(void);

/* Whether one of the modules that modules_learn_all() has seen calls pthread_cancel(). */
bool modules_import_cancel(void);

/* While none has changed, no module has come or gone, and no page of one has been written to. */
struct signs_of_change {
    unsigned long long modules_loaded, modules_unloaded;
    long page_faults;
};
struct signs_of_change modules_read_signs(void);

/* In a forked child. */
void modules_forget(void);

#endif
