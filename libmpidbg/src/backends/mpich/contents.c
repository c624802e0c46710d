#include "contents.h"

#include "combiners.h"
#include "error.h"
#include "layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* In the order that they are stored. */
enum stored_array { TYPES, INTS, AINTS, COUNTS, STORED_ARRAY_COUNT };
static const size_t element_sizes[STORED_ARRAY_COUNT] = {4, 4, 8, 8};

/* By MPICH's number. The _INTEGER forms of MPI-1 Fortran are stored like their twins. */
static const enum mpid_combiner combiners[] = {
    [2] = MPID_COMBINER_DUP,
    [3] = MPID_COMBINER_CONTIGUOUS,
    [4] = MPID_COMBINER_VECTOR,
    [5] = MPID_COMBINER_HVECTOR,
    [6] = MPID_COMBINER_HVECTOR,
    [7] = MPID_COMBINER_INDEXED,
    [8] = MPID_COMBINER_HINDEXED,
    [9] = MPID_COMBINER_HINDEXED,
    [10] = MPID_COMBINER_INDEXED_BLOCK,
    [11] = MPID_COMBINER_STRUCT,
    [12] = MPID_COMBINER_STRUCT,
    [13] = MPID_COMBINER_SUBARRAY,
    [14] = MPID_COMBINER_DARRAY,
    [15] = MPID_COMBINER_F90_REAL,
    [16] = MPID_COMBINER_F90_COMPLEX,
    [17] = MPID_COMBINER_F90_INTEGER,
    [18] = MPID_COMBINER_RESIZED,
    [19] = MPID_COMBINER_HINDEXED_BLOCK,
};

struct stored {
    struct memory *memory;
    enum mpid_combiner combiner;
    int64_t lengths[STORED_ARRAY_COUNT];
    mpid_address_t starts[STORED_ARRAY_COUNT];
};

static uint64_t padded(uint64_t size)
{
    return (size + CONTENTS_ALIGNMENT - 1) / CONTENTS_ALIGNMENT * CONTENTS_ALIGNMENT;
}

static bool read_header(struct stored *stored, mpid_address_t address)
{
    struct mpich_contents header;
    if (!memory_read(stored->memory, address, &header, sizeof header))
        return false;
    bool known = (uint32_t)header.combiner < sizeof combiners / sizeof *combiners;
    stored->combiner = known ? combiners[header.combiner] : MPID_COMBINER_NAMED;
    stored->lengths[TYPES] = header.type_count;
    stored->lengths[INTS] = header.int_count;
    stored->lengths[AINTS] = header.aint_count;
    stored->lengths[COUNTS] = header.count_count;
    address += padded(sizeof header);
    for (int array = 0; array < STORED_ARRAY_COUNT; array++) {
        stored->starts[array] = address;
        address += padded((uint64_t)stored->lengths[array] * element_sizes[array]);
    }
    return true;
}

static enum stored_array home_of(const struct stored *stored, const struct argument *argument)
{
    if (argument->array == DATATYPES)
        return TYPES;
    if (stored->lengths[COUNTS] != 0 && argument->traits & IS_COUNT)
        return COUNTS;
    return argument->array == INTEGERS ? INTS : AINTS;
}

static bool read_values(const struct stored *stored, enum stored_array array, int64_t first,
                        int64_t count, int64_t *out)
{
    size_t size = element_sizes[array];
    if (!memory_read(stored->memory, stored->starts[array] + (uint64_t)first * size, out,
                     (size_t)count * size))
        return false;
    /* Widened in place, from the end. */
    for (int64_t i = count - 1; size == sizeof(int32_t) && i >= 0; i--) {
        int32_t narrow;
        memcpy(&narrow, (const char *)out + (size_t)i * size, sizeof narrow);
        out[i] = array == TYPES ? (int64_t)(uint32_t)narrow : narrow;
    }
    return true;
}

/* Finds n, and checks that the stored lengths are the ones that this combiner has for that n. */
static bool lengths_agree(const struct stored *stored, int64_t *n)
{
    int64_t expected[STORED_ARRAY_COUNT] = {0};
    *n = 0;
    for (const struct argument *argument = combiner_arguments(stored->combiner); argument->attr;
         argument++) {
        enum stored_array home = home_of(stored, argument);
        if (argument->traits & GIVES_N &&
            (!read_values(stored, home, expected[home], 1, n) || *n < 0 || *n > INT64_MAX / 64))
            return false;
        expected[home] += argument_length(argument, *n);
    }
    return stored->combiner != MPID_COMBINER_NAMED &&
           memcmp(expected, stored->lengths, sizeof expected) == 0;
}

static bool read_arguments(const struct stored *stored, struct type_contents *contents)
{
    int64_t taken[STORED_ARRAY_COUNT] = {0}, given[CONTENTS_ARRAY_COUNT] = {0};
    for (const struct argument *argument = combiner_arguments(stored->combiner); argument->attr;
         argument++) {
        enum stored_array home = home_of(stored, argument);
        int64_t length = argument_length(argument, contents->n);
        int64_t *out = contents->arrays[argument->array] + given[argument->array];
        if (!read_values(stored, home, taken[home], length, out))
            return false;
        taken[home] += length;
        given[argument->array] += length;
    }
    return true;
}

static int unreadable(const struct type_info *info)
{
    return ERROR(MPID_ERR_READ, "can't read the arguments of type %#" PRIx64 " at %#" PRIx64,
                 info->c_handle, info->contents_address);
}

int mpich_read_contents(struct memory *memory, const struct type_info *info,
                        struct type_contents *contents)
{
    struct stored stored = {.memory = memory};
    int64_t n;
    if (!read_header(&stored, info->contents_address))
        return unreadable(info);
    if (!lengths_agree(&stored, &n))
        return ERROR(MPID_ERR_CORRUPT,
                     "type %#" PRIx64 " is damaged: its arguments fit no combiner", info->c_handle);
    int64_t total = 0;
    for (int array = 0; array < STORED_ARRAY_COUNT; array++)
        total += stored.lengths[array];
    if (total > MAX_ARGUMENT_VALUES)
        return ERROR(MPID_ERR_UNSUPPORTED,
                     "type %#" PRIx64 " has %" PRId64 " arguments, and the limit is %d",
                     info->c_handle, total, MAX_ARGUMENT_VALUES);

    int error = contents_allocate(contents, stored.combiner, n);
    if (error || read_arguments(&stored, contents))
        return error;
    free(contents->arrays[INTEGERS]);
    *contents = (struct type_contents){0};
    return unreadable(info);
}
