/* A character(len=*) argument of a bind(C) interface, as C sees it. */
#ifndef HPCPROBES_FORTRAN_STRING_H
#define HPCPROBES_FORTRAN_STRING_H

#include <stddef.h>

/*
 * The start of CFI_cdesc_t. Fortran 2018 fixes these two members and leaves the rest to each
 * compiler, so one build of a library serves them all.
 */
struct fortran_string {
    char *characters;
    size_t length;
};

/*
 * Copies what stands before any CHAR(0), less trailing blanks, cut to fit `size`. Returns `buffer`,
 * or NULL for a blank string or an absent optional argument.
 */
const char *fortran_string_to_c(const struct fortran_string *string, char *buffer, size_t size);

#endif
