/* The bounds and names of functions, from symbols, the PLT and the unwind table. */
#ifndef ROOFLINE_SYMBOLS_FUNCTIONS_H
#define ROOFLINE_SYMBOLS_FUNCTIONS_H

#include "query.h"

/* Where several cover an address, the earliest of these kinds wins. */
enum origin { GLOBAL_SYMBOL, WEAK_SYMBOL, LOCAL_SYMBOL, PLT_ENTRY, UNWIND_ENTRY };

struct function {
    GElf_Addr start;
    GElf_Addr end;
    /* NULL for an entry of the unwind table. */
    const char *name;
    enum origin origin;
};

struct functions {
    struct function *items;
    size_t count, capacity;
};

void plt_add_entries(Elf *elf, struct functions *functions);
void unwind_table_add_entries(Elf *elf, struct functions *functions);

/* Sets each address's function, and prints the members "functions" and "fortran". */
void functions_print(struct query *query);

#endif
