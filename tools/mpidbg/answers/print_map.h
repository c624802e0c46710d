/* The bytes that a buffer of some type touches, as text and as JSON. */
#ifndef MPIDBG_TOOL_PRINT_MAP_H
#define MPIDBG_TOOL_PRINT_MAP_H

#include <mpidbg/mpidbg.h>

#include <stdio.h>

struct byte_map {
    int64_t count;
    mpid_totals_t totals;
    /* The first ranges, in order of address. */
    mpid_byte_range_t *ranges;
    int64_t range_count;
};

void print_map(FILE *out, const struct byte_map *map);
void print_json_map(FILE *out, const struct byte_map *map);

/* Prints as in "6 elements, 24 bytes" */
void print_amounts(FILE *out, const mpid_totals_t *totals);
/* Prints an object's members, without its braces. */
void print_json_totals(FILE *out, int64_t count, const mpid_totals_t *totals);

#endif
