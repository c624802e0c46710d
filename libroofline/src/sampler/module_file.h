/* What a module's name and headers say about it. Safe in a signal handler. */
#ifndef ROOFLINE_MODULE_FILE_H
#define ROOFLINE_MODULE_FILE_H

#include "modules.h"

enum module_kind module_kind_of(const char *path);

/*
 * Sets the bias, the bounds of the code and the build id, from the ELF header at module->header.
 * `memory` is /proc/self/mem, which makes it harmless if another thread unloads the module.
 */
bool module_read_headers(struct loaded_module *module, int memory);

#endif
