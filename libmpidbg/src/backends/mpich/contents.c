/* Finds the arguments that MPICH keeps for MPI_Type_get_contents. */
#include "handles.h"

#include "backends/arguments.h"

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
    /* In a library for the standard ABI. */
    [102] = MPID_COMBINER_DUP,
    [103] = MPID_COMBINER_CONTIGUOUS,
    [104] = MPID_COMBINER_VECTOR,
    [105] = MPID_COMBINER_HVECTOR,
    [106] = MPID_COMBINER_INDEXED,
    [107] = MPID_COMBINER_HINDEXED,
    [108] = MPID_COMBINER_INDEXED_BLOCK,
    [109] = MPID_COMBINER_HINDEXED_BLOCK,
    [110] = MPID_COMBINER_STRUCT,
    [111] = MPID_COMBINER_SUBARRAY,
    [112] = MPID_COMBINER_DARRAY,
    [113] = MPID_COMBINER_F90_REAL,
    [114] = MPID_COMBINER_F90_COMPLEX,
    [115] = MPID_COMBINER_F90_INTEGER,
    [116] = MPID_COMBINER_RESIZED,
};

static uint64_t padded(uint64_t size)
{
    return (size + CONTENTS_ALIGNMENT - 1) / CONTENTS_ALIGNMENT * CONTENTS_ALIGNMENT;
}

static int read_after(const struct mpich *mpich, const struct mpich_contents *header,
                      size_t header_size, const struct type_info *info,
                      struct type_contents *contents)
{
    bool known = (uint32_t)header->combiner < sizeof combiners / sizeof *combiners;
    struct stored stored = {
        .memory = mpich->memory,
        .combiner = known ? combiners[header->combiner] : MPID_COMBINER_NAMED,
        .handle_size = sizeof(uint32_t),
        .lengths = {[TYPES] = header->type_count,
                    [INTS] = header->int_count,
                    [AINTS] = header->aint_count,
                    [COUNTS] = header->count_count},
    };
    mpid_address_t address = info->contents_address + padded(header_size);
    for (enum stored_array array = TYPES; array < STORED_ARRAY_COUNT; array++) {
        stored.starts[array] = address;
        address += padded((uint64_t)stored.lengths[array] * stored_element_size(&stored, array));
    }
    return arguments_read(&stored, info, contents);
}

static int read_narrow(const struct mpich *mpich, const struct type_info *info,
                       struct type_contents *contents)
{
    struct mpich_narrow_contents narrow;
    if (!MEMORY_READ(mpich->memory, info->contents_address, &narrow))
        return arguments_unreadable(info);
    struct mpich_contents header = {narrow.combiner, narrow.int_count, narrow.aint_count, 0,
                                    narrow.type_count};
    return read_after(mpich, &header, sizeof narrow, info, contents);
}

/* A damaged part keeps its inner handle, so that asking about it tells the user. */
static void name_parts_as_the_program_does(const struct mpich *mpich,
                                           struct type_contents *contents)
{
    for (int64_t i = 0; i < contents->lengths[DATATYPES]; i++) {
        int64_t *part = &contents->arrays[DATATYPES][i];
        mpid_address_t address;
        if (pool_locate(mpich->memory, &mpich->types, (uint32_t)*part, &address) == LIVE)
            *part = (int64_t)mpich_c_handle(mpich, (uint32_t)*part, address);
    }
}

int mpich_read_contents(void *state, const struct type_info *info, struct type_contents *contents)
{
    const struct mpich *mpich = state;
    struct mpich_contents header;
    int error = MEMORY_READ(mpich->memory, info->contents_address, &header)
                    ? read_after(mpich, &header, sizeof header, info, contents)
                    : arguments_unreadable(info);
    /* Intel MPI has large counts on top of 3.4, so the allocator doesn't tell which form it is. */
    bool may_be_narrow = error == MPID_ERR_CORRUPT && mpich->types.is_before_4;
    if (may_be_narrow)
        error = read_narrow(mpich, info, contents);
    if (!error && mpich->is_abi)
        name_parts_as_the_program_does(mpich, contents);
    return error;
}
