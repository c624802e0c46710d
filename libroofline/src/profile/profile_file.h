/* A process's file in a profile folder. docs/roofline-files.md has the format. */
#ifndef ROOFLINE_PROFILE_FILE_H
#define ROOFLINE_PROFILE_FILE_H

#include <stdbool.h>

void profile_file_open(const char *folder, bool counts);

/* Names the file and starts its clocks. A forked child calls it again. */
void profile_file_begin(void);

/*
 * Replaces the file with all that is known so far. `cause` is NULL while the process goes on. It
 * calls no malloc and takes no lock, and callers take turns.
 */
void profile_file_write(const char *cause);

#endif
