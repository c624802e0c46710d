/* Finds the JSON in a file as people save it: with a BOM, or among a job's other output. */
#ifndef MPIDBG_TOOL_JSON_FILE_H
#define MPIDBG_TOOL_JSON_FILE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { JSON_PROBLEM_SIZE = 256 };

/*
 * Returns the first value that starts a line and that `is_wanted`; or NULL, and `problem` says why.
 * `subject` is what such a value describes.
 */
json_t *json_file_read(const char *path, bool (*is_wanted)(const json_t *value),
                       const char *subject, char problem[JSON_PROBLEM_SIZE]);

/* Some programs that rewrite JSON turn 8 into 8.0, which is exact below 2^53. */
bool json_read_whole(const json_t *value, int64_t *whole);

#endif
