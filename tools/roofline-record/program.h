/* Tells beforehand whether the dynamic linker will put the profiler into a program. */
#ifndef ROOFLINE_RECORD_PROGRAM_H
#define ROOFLINE_RECORD_PROGRAM_H

#include <stdbool.h>

/* Says why not on stderr. The first of a command's words is looked for as a shell would. */
bool can_profile(char *const words[]);

#endif
