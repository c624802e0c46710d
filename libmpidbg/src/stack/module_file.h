/*
 * What a module's file says, by addresses in the target. Code is read from the file, since a core
 * leaves it out and a debugger plants breakpoints in it. A NULL module has nothing.
 */
#ifndef MPIDBG_STACK_MODULE_FILE_H
#define MPIDBG_STACK_MODULE_FILE_H

#include "modules.h"

/* The ELF machine, or EM_NONE if the file is missing or is not the one that was loaded. */
int module_machine(const struct module *module);

/* The file's bytes at an address, and how many its segment has from there. NULL if none. */
const uint8_t *module_bytes(const struct module *module, mpid_address_t address, size_t *size);

/* Copies all of the bytes, or returns false. */
bool module_read(const struct module *module, mpid_address_t address, void *buffer, size_t size);

/* The name of the function that holds an address, or NULL. `start` may be NULL. */
const char *module_symbol_at(const struct module *module, mpid_address_t address,
                             mpid_address_t *start);

/* The address of a function or variable that the module defines, or 0. */
mpid_address_t module_find_symbol(const struct module *module, const char *name);

/* The name of the symbol whose address the loader puts in a GOT slot, or NULL. */
const char *module_import_at(const struct module *module, mpid_address_t slot);

bool module_import_never_returns(struct module *module, mpid_address_t slot);

/* The bounds of a function from its unwind table, which a stripped file keeps. */
bool module_function_bounds(const struct module *module, mpid_address_t address,
                            mpid_address_t *start, mpid_address_t *end);

#endif
