/* For a program that starts another with one of our libraries preloaded. Failures go to stderr. */
#ifndef HPCPROBES_PRELOAD_SETUP_H
#define HPCPROBES_PRELOAD_SETUP_H

#include <limits.h>
#include <stdbool.h>

/* Finds LIBDIR/subfolder, which holds `library`. The build defines INSTALLED_BIN_TO_LIB. */
bool find_preload_folder(const char *subfolder, const char *library, char folder[PATH_MAX]);

/* Puts the library first in LD_PRELOAD, so that it calls any profiler that is there already. */
bool add_preload(const char *folder, const char *library);

bool set_variable(const char *name, const char *value);

#endif
