/* Prints text as JSON. */
#ifndef ROOFLINE_SYMBOLS_NAMES_H
#define ROOFLINE_SYMBOLS_NAMES_H

/* A string, or null for NULL. */
void print_string(const char *string);

/* The same, with a C++ symbol demangled. A suffix such as ".cold" stays at its end. */
void print_symbol(const char *symbol);

#endif
