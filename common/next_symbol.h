/* Finds the functions that a preload library stands in front of. */
#ifndef HPCPROBES_NEXT_SYMBOL_H
#define HPCPROBES_NEXT_SYMBOL_H

/* The definition that the program would reach without us, or NULL. */
void *next_symbol(const char *name);

/* The path of the preload library. */
const char *own_path(void);

#endif
