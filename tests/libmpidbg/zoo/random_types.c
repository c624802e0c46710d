/* Random nested types, from every constructor in its classic and its large-count form. */
#include "zoo.h"

#include "random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_N = 4, MAX_TREE_NODES = 60, MAX_BYTES = 1 << 20, RECENT = 40 };

/* One argument, in each type that a constructor might take it in. */
struct values {
    int i[MAX_N];
    MPI_Aint a[MAX_N];
    MPI_Count c[MAX_N];
};

struct member {
    MPI_Datatype type;
    int nodes;
    bool is_f90;
};

static uint64_t seed;
static struct member *zoo;
static int zoo_size;

/*
 * Leaves out what some MPI packs wrongly: a long double, without its padding; in MPICH a darray of
 * a negative extent, and before 4.0 any darray; and in Open MPI an F90 type, a stride of -1 byte
 * and a struct's empty member.
 */
static bool is_for_packing;

/* Of the type being built. */
static char arguments[sizeof((struct answer *)0)->arguments];
static int nodes;

static int pick(int low, int high)
{
    return random_between(&seed, low, high);
}

static void note(const char *name, int n, const MPI_Count values[])
{
    char *end = arguments + strlen(arguments);
    end += sprintf(end, "%s ", name);
    for (int i = 0; i < n; i++)
        end += sprintf(end, "%lld ", (long long)values[i]);
}

static struct values random_values(const char *name, int n, int low, int high)
{
    struct values values = {0};
    for (int i = 0; i < n; i++)
        values.c[i] = values.a[i] = values.i[i] = pick(low, high);
    note(name, n, values.c);
    return values;
}

static int random_value(const char *name, int low, int high)
{
    return random_values(name, 1, low, high).i[0];
}

static MPI_Datatype random_leaf(void)
{
    MPI_Count size;
    MPI_Datatype type = random_predefined_type(&seed);
    MPI_Type_size_x(type, &size);
    bool may_be_padded = size >= 16 && type != MPI_C_DOUBLE_COMPLEX;
    return is_for_packing && may_be_padded ? MPI_SHORT_INT : type;
}

/* Mostly recent types, so that they nest deeply; small ones, so that nothing overflows. */
static MPI_Datatype random_child(MPI_Count least_size)
{
    const struct member *member =
        &zoo[zoo_size - 1 - pick(0, (zoo_size < RECENT ? zoo_size : RECENT) - 1)];
    MPI_Count size, lb, extent;
    MPI_Type_size_x(member->type, &size);
    MPI_Type_get_extent_x(member->type, &lb, &extent);
    if (pick(0, 9) == 0 || nodes + member->nodes > MAX_TREE_NODES || size > MAX_BYTES ||
        size < least_size || llabs(extent) > MAX_BYTES || llabs(lb) > MAX_BYTES) {
        nodes++;
        return random_leaf();
    }
    nodes += member->nodes;
    return member->type;
}

static void random_children(const char *name, int n, MPI_Count least_size, MPI_Datatype types[])
{
    MPI_Count handles[MAX_N];
    for (int i = 0; i < n; i++) {
        types[i] = random_child(least_size);
        handles[i] = (MPI_Count)HANDLE_VALUE(types[i]);
    }
    note(name, n, handles);
}

static MPI_Datatype oldtype(void)
{
    MPI_Datatype type;
    random_children("oldtype", 1, 0, &type);
    return type;
}

/* Open MPI refuses to distribute an empty type, and some that have an empty part. */
static MPI_Datatype distributable_oldtype(void)
{
    MPI_Datatype type = random_child(1), trial;
    MPI_Count lb, extent;
    MPI_Type_get_extent_x(type, &lb, &extent);
    if (is_for_packing && extent < 0)
        type = MPI_INT;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Type_create_darray(1, 0, 1, (int[]){1}, (int[]){MPI_DISTRIBUTE_BLOCK}, (int[]){1},
                               (int[]){1}, MPI_ORDER_C, type, &trial) == MPI_SUCCESS)
        MPI_Type_free(&trial);
    else
        type = MPI_INT;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    note("oldtype", 1, (MPI_Count[]){(MPI_Count)HANDLE_VALUE(type)});
    return type;
}

static int random_order(void)
{
    return random_value("order", 0, 1) ? MPI_ORDER_FORTRAN : MPI_ORDER_C;
}

/* Each builds the classic type, and its large-count twin if there is one. */

static void make_dup(MPI_Datatype made[2])
{
    MPI_Type_dup(oldtype(), &made[0]);
}

static void make_contiguous(MPI_Datatype made[2])
{
    int count = random_value("count", 0, 5);
    MPI_Datatype old = oldtype();
    MPI_Type_contiguous(count, old, &made[0]);
    IF_LARGE_COUNTS(MPI_Type_contiguous_c(count, old, &made[1]));
}

static void make_vector(MPI_Datatype made[2])
{
    int count = random_value("count", 0, 5), length = random_value("blocklength", 0, 3);
    int stride = random_value("stride", -9, 9);
    MPI_Datatype old = oldtype();
    bool in_bytes = pick(0, 1);
    stride -= is_for_packing && in_bytes && stride == -1;
    if (in_bytes)
        MPI_Type_create_hvector(count, length, stride, old, &made[0]);
    else
        MPI_Type_vector(count, length, stride, old, &made[0]);
    IF_LARGE_COUNTS((in_bytes ? MPI_Type_create_hvector_c
                              : MPI_Type_vector_c)(count, length, stride, old, &made[1]));
}

static void make_indexed(MPI_Datatype made[2])
{
    int n = random_value("count", 0, MAX_N);
    struct values lengths = random_values("blocklengths", n, 0, 3);
    struct values places = random_values("displacements", n, -20, 20);
    MPI_Datatype old = oldtype();
    bool in_bytes = pick(0, 1);
    if (in_bytes)
        MPI_Type_create_hindexed(n, lengths.i, places.a, old, &made[0]);
    else
        MPI_Type_indexed(n, lengths.i, places.i, old, &made[0]);
    IF_LARGE_COUNTS((in_bytes ? MPI_Type_create_hindexed_c
                              : MPI_Type_indexed_c)(n, lengths.c, places.c, old, &made[1]));
}

static void make_indexed_block(MPI_Datatype made[2])
{
    int n = random_value("count", 0, MAX_N), length = random_value("blocklength", 0, 3);
    struct values places = random_values("displacements", n, -20, 20);
    MPI_Datatype old = oldtype();
    bool in_bytes = pick(0, 1);
    if (in_bytes)
        MPI_Type_create_hindexed_block(n, length, places.a, old, &made[0]);
    else
        MPI_Type_create_indexed_block(n, length, places.i, old, &made[0]);
    IF_LARGE_COUNTS((in_bytes ? MPI_Type_create_hindexed_block_c : MPI_Type_create_indexed_block_c)(
        n, length, places.c, old, &made[1]));
}

static void make_struct(MPI_Datatype made[2])
{
    MPI_Datatype types[MAX_N] = {0};
    int n = random_value("count", 0, MAX_N);
    struct values lengths = random_values("blocklengths", n, 0, 3);
    struct values places = random_values("displacements", n, -200, 200);
    random_children("types", n, is_for_packing ? 1 : 0, types);
    MPI_Type_create_struct(n, lengths.i, places.a, types, &made[0]);
    IF_LARGE_COUNTS(MPI_Type_create_struct_c(n, lengths.c, places.c, types, &made[1]));
}

static void make_subarray(MPI_Datatype made[2])
{
    int n = random_value("ndims", 1, 3);
    struct values sizes = random_values("sizes", n, 5, 9),
                  parts = random_values("subsizes", n, 1, 3);
    struct values starts = random_values("starts", n, 0, 2);
    int order = random_order();
    MPI_Datatype old = oldtype();
    MPI_Type_create_subarray(n, sizes.i, parts.i, starts.i, order, old, &made[0]);
    IF_LARGE_COUNTS(
        MPI_Type_create_subarray_c(n, sizes.c, parts.c, starts.c, order, old, &made[1]));
}

static void make_darray(MPI_Datatype made[2])
{
    static const int kinds[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
    struct values distribs, dargs, grid;
    int n = pick(1, 3), size = 1;
    for (int i = 0; i < n; i++) {
        distribs.c[i] = pick(0, 2);
        distribs.i[i] = kinds[distribs.c[i]];
        dargs.c[i] = distribs.i[i] == MPI_DISTRIBUTE_CYCLIC && pick(0, 1) ? pick(1, 2) : -1;
        dargs.i[i] = dargs.c[i] < 0 ? MPI_DISTRIBUTE_DFLT_DARG : (int)dargs.c[i];
        grid.c[i] = grid.i[i] = distribs.i[i] == MPI_DISTRIBUTE_NONE ? 1 : pick(1, 2);
        size *= grid.i[i];
    }
    random_value("size", size, size);
    int rank = random_value("rank", 0, size - 1);
    random_value("ndims", n, n);
    struct values sizes = random_values("gsizes", n, 4, 7);
    note("distribs", n, distribs.c);
    note("dargs", n, dargs.c);
    note("psizes", n, grid.c);
    int order = random_order();
    MPI_Datatype old = distributable_oldtype();
    MPI_Type_create_darray(size, rank, n, sizes.i, distribs.i, dargs.i, grid.i, order, old,
                           &made[0]);
    IF_LARGE_COUNTS(MPI_Type_create_darray_c(size, rank, n, sizes.c, distribs.i, dargs.i, grid.i,
                                             order, old, &made[1]));
}

static void make_resized(MPI_Datatype made[2])
{
    MPI_Datatype old = oldtype();
    int lb = random_value("lb", -30, 30), extent = random_value("extent", -30, 90);
    MPI_Type_create_resized(old, lb, extent, &made[0]);
    IF_LARGE_COUNTS(MPI_Type_create_resized_c(old, lb, extent, &made[1]));
}

/* MPICH has room for only 64 of these. */
static void make_f90(MPI_Datatype made[2])
{
    int kind = pick(0, 2);
    int precision = kind < 2 ? random_value("precision", 5, 8) : 0;
    int range = random_value("range", 2, 5);
    if (kind == 2)
        MPI_Type_create_f90_integer(range, &made[0]);
    else
        (kind ? MPI_Type_create_f90_complex : MPI_Type_create_f90_real)(precision, range, &made[0]);
}

static struct member add_random_type(void)
{
    static void (*const makers[])(MPI_Datatype[2]) = {
        make_dup,    make_contiguous, make_vector,   make_vector, make_indexed, make_indexed_block,
        make_struct, make_struct,     make_subarray, make_darray, make_resized, make_f90};
    MPI_Datatype made[2] = {MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    arguments[0] = '\0';
    nodes = 1;
    void (*make)(MPI_Datatype[2]) = makers[pick(0, sizeof makers / sizeof *makers - 1)];
    if (is_for_packing && make == make_f90)
        make = make_indexed;
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION < 40000000
    if (is_for_packing && make == make_darray)
        make = make_subarray;
#endif
    make(made);

    int chosen = made[1] != MPI_DATATYPE_NULL && pick(0, 2) == 0;
    if (make != make_f90 && pick(0, 2) == 0) {
        char name[32];
        snprintf(name, sizeof name, "type %d", zoo_size);
        MPI_Type_set_name(made[chosen], name);
    }
    /* MPICH can't commit every legal type, so only simple ones are. */
    if (nodes == 2 && pick(0, 1))
        MPI_Type_commit(&made[chosen]);
    struct answer answer = ask_mpi(made[chosen], made[0]);
    memcpy(answer.arguments, arguments, sizeof arguments);
    write_answer(&answer);
    if (made[!chosen] != MPI_DATATYPE_NULL)
        MPI_Type_free(&made[!chosen]);
    return (struct member){made[chosen], nodes, make == make_f90};
}

static void fill_zoo(uint64_t first_seed, int count)
{
    seed = first_seed;
    zoo = calloc((size_t)count + 1, sizeof *zoo);
    zoo[zoo_size++] = (struct member){MPI_DOUBLE, 1, false};
    while (zoo_size <= count) {
        zoo[zoo_size] = add_random_type();
        zoo_size++;
    }
}

void build_packed_types(uint64_t first_seed, int count)
{
    is_for_packing = true;
    fill_zoo(first_seed, count);
    for (int i = 0; i < zoo_size; i++)
        write_pack(zoo[i].type, pick(1, 3));
    free(zoo);
}

void build_random_types(uint64_t first_seed, int count)
{
    fill_zoo(first_seed, count);
    /* Children that are freed before their parents. */
    for (int i = 1; i + 1 < zoo_size; i += 7) {
        MPI_Datatype parent;
        MPI_Type_contiguous(1, zoo[i].type, &parent);
        keep("", parent);
        if (!zoo[i].is_f90)
            MPI_Type_free(&zoo[i].type);
    }
    free(zoo);
}
