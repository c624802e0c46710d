/* The small text files of /sys, and the numbers in them, read the same way in any locale. */
#ifndef PMMPI_SYSFS_H
#define PMMPI_SYSFS_H

#include "diagnostic.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

enum { LINE_SIZE = 96 };

/* Returns `path`, which is empty if the result is too long. */
const char *sysfs_path(char path[PATH_MAX], const char *format, ...) PRINTF_LIKE(2, 3);

bool sysfs_has(const char *folder, const char *file);

/* A file that stays open, and is opened again if the program closes it. */
struct sysfs_file;

/* NULL with errno set on failure. */
struct sysfs_file *sysfs_open(const char *folder, const char *file);
/* Takes a struct sysfs_file, or NULL. */
void sysfs_close(void *file);

/* Its start, without the blanks around it. NULL if `file` is NULL, can't be read, or is empty. */
const char *sysfs_reread(struct sysfs_file *file, char *text, size_t size);

/* The same for a file that is read once, with "" in place of NULL. */
const char *sysfs_line(const char *folder, const char *file, char line[LINE_SIZE]);

/* Calls `visit` for each entry whose name starts with `prefix`, with hwmon2 before hwmon10. */
void sysfs_each(const char *folder, const char *prefix,
                void (*visit)(const char *folder, const char *name, void *context), void *context);

/* The package that a CPU such as "cpu3" is in, or -1. */
int sysfs_package_of(const char *sysfs_root, const char *cpu);

const char *skip_blanks(const char *text);

/* Returns the text after the digits, or NULL if there are none or too many. */
const char *parse_digits(const char *text, uint64_t *value);

/* For a text that is one number and nothing else. NULL gives false. */
bool parse_integer(const char *text, uint64_t *value);
bool parse_real(const char *text, double *value);

/* 3 for "package-3-die-0" and "package-", or -1 if the text doesn't start that way. */
int number_after(const char *text, const char *prefix);

#endif
