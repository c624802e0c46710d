#include "combiners.h"

#include "error.h"

#include <stdlib.h>

/* clang-format off */
#define N_COUNT            {mpid_attr_count, INTEGERS, GIVES_N | IS_COUNT}
#define NDIMS              {mpid_attr_ndims, INTEGERS, GIVES_N}
#define INTEGER(attr)      {attr, INTEGERS, 0}
#define INTEGER_LIST(attr) {attr, INTEGERS, IS_ARRAY}
#define COUNT(attr)        {attr, INTEGERS, IS_COUNT}
#define COUNT_LIST(attr)   {attr, INTEGERS, IS_COUNT | IS_ARRAY}
#define ADDRESS(attr)      {attr, ADDRESSES, IS_COUNT}
#define ADDRESS_LIST(attr) {attr, ADDRESSES, IS_COUNT | IS_ARRAY}
#define OLDTYPE            {mpid_oldtype, DATATYPES, 0}
#define TYPE_LIST          {mpid_attr_arr_of_types, DATATYPES, IS_ARRAY}

static const struct {
    const char *name;
    struct argument arguments[10];
} combiners[] = {
    [MPID_COMBINER_NAMED] = {.name = "named"},
    [MPID_COMBINER_DUP] = {"dup", {OLDTYPE}},
    [MPID_COMBINER_CONTIGUOUS] = {"contiguous", {COUNT(mpid_attr_count), OLDTYPE}},
    [MPID_COMBINER_VECTOR] = {"vector", {
        COUNT(mpid_attr_count), COUNT(mpid_attr_blocklength), COUNT(mpid_attr_stride), OLDTYPE}},
    [MPID_COMBINER_HVECTOR] = {"hvector", {
        COUNT(mpid_attr_count), COUNT(mpid_attr_blocklength), ADDRESS(mpid_attr_stride), OLDTYPE}},
    [MPID_COMBINER_INDEXED] = {"indexed", {
        N_COUNT, COUNT_LIST(mpid_attr_arr_of_blocklengths),
        COUNT_LIST(mpid_attr_arr_of_displacements), OLDTYPE}},
    [MPID_COMBINER_HINDEXED] = {"hindexed", {
        N_COUNT, COUNT_LIST(mpid_attr_arr_of_blocklengths),
        ADDRESS_LIST(mpid_attr_arr_of_displacements), OLDTYPE}},
    [MPID_COMBINER_INDEXED_BLOCK] = {"indexed_block", {
        N_COUNT, COUNT(mpid_attr_blocklength),
        COUNT_LIST(mpid_attr_arr_of_displacements), OLDTYPE}},
    [MPID_COMBINER_HINDEXED_BLOCK] = {"hindexed_block", {
        N_COUNT, COUNT(mpid_attr_blocklength),
        ADDRESS_LIST(mpid_attr_arr_of_displacements), OLDTYPE}},
    [MPID_COMBINER_STRUCT] = {"struct", {
        N_COUNT, COUNT_LIST(mpid_attr_arr_of_blocklengths),
        ADDRESS_LIST(mpid_attr_arr_of_displacements), TYPE_LIST}},
    [MPID_COMBINER_SUBARRAY] = {"subarray", {
        NDIMS, COUNT_LIST(mpid_attr_arr_of_sizes), COUNT_LIST(mpid_attr_arr_of_subsizes),
        COUNT_LIST(mpid_attr_arr_of_starts), INTEGER(mpid_order), OLDTYPE}},
    [MPID_COMBINER_DARRAY] = {"darray", {
        INTEGER(mpid_attr_size), INTEGER(mpid_attr_rank), NDIMS,
        COUNT_LIST(mpid_attr_arr_of_gsizes), INTEGER_LIST(mpid_attr_arr_of_distribs),
        INTEGER_LIST(mpid_attr_arr_of_dargs), INTEGER_LIST(mpid_attr_arr_of_psizes),
        INTEGER(mpid_order), OLDTYPE}},
    [MPID_COMBINER_F90_REAL] = {"f90_real", {
        INTEGER(mpid_attr_precision), INTEGER(mpid_attr_range)}},
    [MPID_COMBINER_F90_COMPLEX] = {"f90_complex", {
        INTEGER(mpid_attr_precision), INTEGER(mpid_attr_range)}},
    [MPID_COMBINER_F90_INTEGER] = {"f90_integer", {INTEGER(mpid_attr_range)}},
    [MPID_COMBINER_RESIZED] = {"resized", {
        OLDTYPE, ADDRESS(mpid_attr_lb), ADDRESS(mpid_attr_extent)}},
};
/* clang-format on */

static const char *const attr_names[] = {
    [mpid_attr_count] = "count",
    [mpid_attr_blocklength] = "blocklength",
    [mpid_attr_stride] = "stride",
    [mpid_attr_arr_of_blocklengths] = "blocklengths",
    [mpid_attr_arr_of_displacements] = "displacements",
    [mpid_attr_arr_of_types] = "types",
    [mpid_attr_ndims] = "ndims",
    [mpid_attr_arr_of_sizes] = "sizes",
    [mpid_attr_arr_of_subsizes] = "subsizes",
    [mpid_attr_arr_of_starts] = "starts",
    [mpid_attr_size] = "size",
    [mpid_attr_rank] = "rank",
    [mpid_attr_arr_of_gsizes] = "gsizes",
    [mpid_attr_arr_of_distribs] = "distribs",
    [mpid_attr_arr_of_dargs] = "dargs",
    [mpid_attr_arr_of_psizes] = "psizes",
    [mpid_attr_precision] = "precision",
    [mpid_attr_range] = "range",
    [mpid_attr_lb] = "lb",
    [mpid_attr_extent] = "extent",
    [mpid_order] = "order",
    [mpid_oldtype] = "oldtype",
};

const char *mpid_combiner_name(enum mpid_combiner combiner)
{
    return (unsigned)combiner < sizeof combiners / sizeof *combiners ? combiners[combiner].name
                                                                     : NULL;
}

const char *mpid_attr_name(mpid_attr attr)
{
    return (unsigned)attr < sizeof attr_names / sizeof *attr_names ? attr_names[attr] : NULL;
}

const struct argument *combiner_arguments(enum mpid_combiner combiner)
{
    return combiners[combiner].arguments;
}

int contents_allocate(struct type_contents *contents, enum mpid_combiner combiner, int64_t n)
{
    *contents = (struct type_contents){.combiner = combiner, .n = n};
    int64_t total = 0;
    for (const struct argument *argument = combiner_arguments(combiner); argument->attr;
         argument++) {
        contents->lengths[argument->array] += argument_length(argument, n);
        total += argument_length(argument, n);
    }
    int64_t *values = malloc((size_t)(total + 1) * sizeof *values);
    if (!values)
        return OUT_OF_MEMORY();
    for (int array = 0; array < CONTENTS_ARRAY_COUNT; array++) {
        contents->arrays[array] = values;
        values += contents->lengths[array];
    }
    return MPID_SUCCESS;
}
