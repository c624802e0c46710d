/* The folder that the processes of a job write their profiles into. */
#ifndef ROOFLINE_RECORD_FOLDER_H
#define ROOFLINE_RECORD_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Makes it if need be, and gives its full path. Says why not on stderr. */
bool prepare_folder(const char *name, bool times, char path[PATH_MAX]);

#endif
