/* Symbols from a module's file. The file may not be the one that was loaded, so check the answer.
 */
#ifndef MPIDBG_ELF_SYMBOLS_H
#define MPIDBG_ELF_SYMBOLS_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

/* `load_address` is where the file's first byte is mapped. */
bool elf_find_symbol(const char *path, mpid_address_t load_address, const char *name,
                     mpid_address_t *address);

#endif
