/* The programs that surround the one to be profiled, told by the names of their files. */
#ifndef ROOFLINE_PRELOAD_HELPERS_H
#define ROOFLINE_PRELOAD_HELPERS_H

#include <stdbool.h>

/* A launcher, a shell, or another program whose job is to start programs. */
bool is_launcher(const char *path);

/* What a wrapper script runs on its way. */
bool is_utility(const char *name);

#endif
