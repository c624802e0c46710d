#include "constructors.h"

#include "builder.h"
#include "error.h"
#include "model/combiners.h"
#include "model/predefined.h"

#include <inttypes.h>
#include <stdio.h>

static const mpid_dict_item *find_item(const mpid_type_description_t *type, mpid_attr attr)
{
    for (const mpid_dict_item *item = type->arguments; item && item->attr != mpid_attr_end; item++)
        if (item->attr == attr)
            return item;
    return NULL;
}

static const int64_t *values(const mpid_type_description_t *type, mpid_attr attr)
{
    const mpid_dict_item *item = find_item(type, attr);
    return item ? item->value : NULL;
}

static int64_t value(const mpid_type_description_t *type, mpid_attr attr)
{
    const int64_t *found = values(type, attr);
    return found ? *found : 0;
}

static int damaged(const mpid_type_description_t *type, const char *what)
{
    return ERROR(MPID_ERR_CORRUPT, "type %#" PRIx64 " is damaged: it has no valid %s", type->handle,
                 what);
}

int description_check(const mpid_type_description_t *type)
{
    if (!mpid_combiner_name(type->combiner))
        return damaged(type, "combiner");
    if (type->combiner == MPID_COMBINER_NAMED &&
        (!type->standard_name || !predefined_named(type->standard_name)))
        return ERROR(MPID_ERR_NOT_FOUND, "\"%s\" is not the name of a predefined type",
                     type->standard_name ? type->standard_name : "");
    if (type->size > MAX_MAP_BYTES)
        return map_too_large();
    if (type->size < (type->combiner == MPID_COMBINER_NAMED ? -1 : 0))
        return damaged(type, "size");
    int64_t n = 0;
    for (const struct argument *argument = combiner_arguments(type->combiner); argument->attr;
         argument++) {
        const mpid_dict_item *item = find_item(type, argument->attr);
        if (!item || item->type != argument_type(argument) || n < 0 ||
            item->len != argument_length(argument, n) || (item->len > 0 && !item->value))
            return damaged(type, mpid_attr_name(argument->attr));
        if (argument->traits & GIVES_N)
            n = value(type, argument->attr);
    }
    return MPID_SUCCESS;
}

const mpid_dict_item *description_parts(const mpid_type_description_t *type)
{
    for (const struct argument *argument = combiner_arguments(type->combiner); argument->attr;
         argument++)
        if (argument->array == DATATYPES)
            return find_item(type, argument->attr);
    return NULL;
}

static const struct node *usual_basic(mpid_typemap_t *map, const char *name)
{
    return node_basic(map, name, predefined_named(name)->usual_size);
}

static int64_t round_up(int64_t number, int64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

/* A pair is a C struct, in which each member is aligned to its own size. */
static struct part usual_pair(mpid_typemap_t *map, const struct predefined_type *pair)
{
    int64_t first = predefined_named(pair->first)->usual_size;
    int64_t second = predefined_named(pair->second)->usual_size;
    struct node *node = node_begin(map, 2);
    node_add(map, node, (struct run){usual_basic(map, pair->first), 0, 1, 0});
    node_add(map, node,
             (struct run){usual_basic(map, pair->second), round_up(first, second), 1, 0});
    return (struct part){node_end(map, node), round_up(round_up(first, second) + second, first)};
}

static struct part named(mpid_typemap_t *map, const mpid_type_description_t *type)
{
    const struct predefined_type *standard = predefined_named(type->standard_name);
    if (type->size >= 0)
        return (struct part){node_basic(map, standard->name, type->size), type->extent};
    if (standard->first)
        return usual_pair(map, standard);
    return (struct part){usual_basic(map, standard->name), standard->usual_size};
}

/* Such a type matches only one that was made with the same precision and range. */
static const struct node *f90(mpid_typemap_t *map, const mpid_type_description_t *type)
{
    char name[ELEMENT_NAME_SIZE];
    int length = snprintf(name, sizeof name, "%s(", mpid_combiner_name(type->combiner));
    for (const struct argument *argument = combiner_arguments(type->combiner); argument->attr;
         argument++) {
        int number = (int)value(type, argument->attr);
        const char *end = argument[1].attr ? ", " : ")";
        size_t room = sizeof name - (size_t)length;
        length += number == MPID_UNDEFINED ? snprintf(name + length, room, "undefined%s", end)
                                           : snprintf(name + length, room, "%d%s", number, end);
    }
    return node_basic(map, name, type->size);
}

static const struct node *vector(mpid_typemap_t *map, const mpid_type_description_t *type,
                                 struct part old)
{
    int64_t unit = type->combiner == MPID_COMBINER_VECTOR ? old.extent : 1;
    int64_t count = value(type, mpid_attr_count);
    int64_t length = count == 0 ? 0 : value(type, mpid_attr_blocklength);
    const struct node *block = node_of_run(map, (struct run){old.node, 0, length, old.extent});
    /* A stride that separates no bytes may be anything. */
    bool has_stride = count > 1 && block->totals.elements > 0;
    int64_t stride = has_stride ? map_multiply(map, value(type, mpid_attr_stride), unit) : 0;
    return node_of_run(map, (struct run){block, 0, count, stride});
}

/* A struct, and the four indexed types. */
static const struct node *list(mpid_typemap_t *map, const mpid_type_description_t *type,
                               const struct part parts[])
{
    enum mpid_combiner combiner = type->combiner;
    bool in_extents = combiner == MPID_COMBINER_INDEXED || combiner == MPID_COMBINER_INDEXED_BLOCK;
    bool one_length =
        combiner == MPID_COMBINER_INDEXED_BLOCK || combiner == MPID_COMBINER_HINDEXED_BLOCK;
    const int64_t *lengths =
        values(type, one_length ? mpid_attr_blocklength : mpid_attr_arr_of_blocklengths);
    const int64_t *places = values(type, mpid_attr_arr_of_displacements);
    int64_t count = value(type, mpid_attr_count);
    struct node *node = node_begin(map, count);
    for (int64_t i = 0; i < count; i++) {
        struct part part = parts[combiner == MPID_COMBINER_STRUCT ? i : 0];
        int64_t length = lengths[one_length ? 0 : i];
        /* The displacement of a block with no bytes may be anything. */
        bool is_empty = length == 0 || part.node->totals.elements == 0;
        int64_t offset = is_empty ? 0 : map_multiply(map, places[i], in_extents ? part.extent : 1);
        node_add(map, node, (struct run){part.node, offset, length, part.extent});
    }
    return node_end(map, node);
}

/* An array's dimensions are nested from the one that varies fastest. */
static int64_t nth_dimension(const mpid_type_description_t *type, int64_t nth)
{
    return value(type, mpid_order) == MPID_ORDER_C ? value(type, mpid_attr_ndims) - 1 - nth : nth;
}

static const struct node *subarray(mpid_typemap_t *map, const mpid_type_description_t *type,
                                   struct part row)
{
    for (int64_t nth = 0; nth < value(type, mpid_attr_ndims); nth++) {
        int64_t i = nth_dimension(type, nth);
        int64_t offset = map_multiply(map, values(type, mpid_attr_arr_of_starts)[i], row.extent);
        row.node =
            node_of_run(map, (struct run){row.node, offset,
                                          values(type, mpid_attr_arr_of_subsizes)[i], row.extent});
        row.extent = map_multiply(map, row.extent, values(type, mpid_attr_arr_of_sizes)[i]);
    }
    return row.node;
}

/* Every distribution deals out blocks in turn. `place` is the rank's among `ranks`. */
static const struct node *deal(mpid_typemap_t *map, struct part row, int64_t length, int64_t block,
                               int64_t ranks, int64_t place)
{
    int64_t start = map_multiply(map, place, block), round = map_multiply(map, ranks, block);
    if (map->error)
        return row.node;
    int64_t whole = length - start < block ? 0 : (length - start - block) / round + 1;
    int64_t rest = start + whole * round;
    const struct node *one = node_of_run(map, (struct run){row.node, 0, block, row.extent});
    struct node *node = node_begin(map, 2);
    node_add(map, node,
             (struct run){one, map_multiply(map, start, row.extent), whole,
                          map_multiply(map, round, row.extent)});
    if (rest < length)
        node_add(
            map, node,
            (struct run){row.node, map_multiply(map, rest, row.extent), length - rest, row.extent});
    return node_end(map, node);
}

/* Ranks go through the grid in row-major order, whatever the array's order. */
static int64_t place_in_grid(const mpid_type_description_t *type, int64_t dimension)
{
    const int64_t *grid = values(type, mpid_attr_arr_of_psizes);
    int64_t rank = value(type, mpid_attr_rank);
    for (int64_t i = value(type, mpid_attr_ndims) - 1; i > dimension && rank > 0; i--)
        rank /= grid[i] > 0 ? grid[i] : 1;
    return rank % grid[dimension];
}

static const struct node *darray(mpid_typemap_t *map, const mpid_type_description_t *type,
                                 struct part row)
{
    for (int64_t nth = 0; nth < value(type, mpid_attr_ndims) && !map->error; nth++) {
        int64_t i = nth_dimension(type, nth);
        int64_t length = values(type, mpid_attr_arr_of_gsizes)[i];
        int64_t ranks = values(type, mpid_attr_arr_of_psizes)[i];
        int64_t block = values(type, mpid_attr_arr_of_dargs)[i];
        int64_t distribution = values(type, mpid_attr_arr_of_distribs)[i];
        bool is_whole = distribution == MPID_DISTRIBUTE_NONE;
        if (length < 1 || length > MAX_MAP_BYTES || ranks < 1 || value(type, mpid_attr_rank) < 0 ||
            (!is_whole && block < 1 && block != MPID_DISTRIBUTE_DFLT_DARG)) {
            map->error = damaged(type, "distribution");
            break;
        }
        if (block == MPID_DISTRIBUTE_DFLT_DARG)
            block = distribution == MPID_DISTRIBUTE_CYCLIC ? 1 : (length - 1) / ranks + 1;
        row.node = is_whole ? deal(map, row, length, length, 1, 0)
                            : deal(map, row, length, block, ranks, place_in_grid(type, i));
        row.extent = map_multiply(map, row.extent, length);
    }
    return row.node;
}

static const struct node *derived(mpid_typemap_t *map, const mpid_type_description_t *type,
                                  const struct part parts[])
{
    switch (type->combiner) {
    case MPID_COMBINER_DUP:
    case MPID_COMBINER_RESIZED:
        return parts[0].node;
    case MPID_COMBINER_CONTIGUOUS:
        return node_of_run(
            map, (struct run){parts[0].node, 0, value(type, mpid_attr_count), parts[0].extent});
    case MPID_COMBINER_VECTOR:
    case MPID_COMBINER_HVECTOR:
        return vector(map, type, parts[0]);
    case MPID_COMBINER_SUBARRAY:
        return subarray(map, type, parts[0]);
    case MPID_COMBINER_DARRAY:
        return darray(map, type, parts[0]);
    case MPID_COMBINER_F90_REAL:
    case MPID_COMBINER_F90_COMPLEX:
    case MPID_COMBINER_F90_INTEGER:
        return f90(map, type);
    default:
        return list(map, type, parts);
    }
}

struct part construct(mpid_typemap_t *map, const mpid_type_description_t *type,
                      const struct part parts[])
{
    if (type->combiner == MPID_COMBINER_NAMED)
        return named(map, type);
    const struct node *node = derived(map, type, parts);
    if (!map->error && node->totals.size != type->size)
        map->error = ERROR(MPID_ERR_CORRUPT,
                           "type %#" PRIx64 " is damaged: its size is %" PRId64
                           ", but its arguments add up to %" PRId64,
                           type->handle, type->size, node->totals.size);
    return (struct part){node, type->extent};
}
