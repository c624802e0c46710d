/* Types that have broken MPI libraries and debuggers. Tests find them by name. */
#include "zoo.h"

#include <string.h>

enum { DEEP_LEVELS = 5000, WIDE_BLOCKS = 100000 };

#ifdef OPEN_MPI
enum { DOUBLING_LEVELS = DOUBLING_LEVELS_OPEN_MPI };
#else
enum { DOUBLING_LEVELS = DOUBLING_LEVELS_MPICH };
#endif

static MPI_Datatype type;

static void build_odd_bounds(void)
{
    MPI_Type_contiguous(4, MPI_BYTE, &type);
    MPI_Type_create_resized(keep("bytes", type), 6, -9, &type);
    MPI_Type_contiguous(3, keep("backwards", type), &type);
    keep("negative extent", type);

    MPI_Type_create_darray(
        4, 1, 2, (int[]){8, 6}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
        (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){2, 2}, MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
    keep("darray", type);
    MPI_Type_create_subarray(2, (int[]){5, 3}, (int[]){3, 2}, (int[]){2, 1}, MPI_ORDER_C, MPI_INT,
                             &type);
    keep("subarray", type);
    MPI_Type_vector(3, 2, -5, MPI_SHORT_INT, &type);
    keep("negative stride", type);
    MPI_Type_vector(0, 0, 0, MPI_INT, &type);
    keep("zero count", type);
    MPI_Type_create_struct(0, NULL, NULL, NULL, &type);
    keep("empty struct", type);
    MPI_Type_create_hindexed(2, (int[]){3, 0}, (MPI_Aint[]){16, INT64_MAX}, MPI_DOUBLE, &type);
    keep("far empty block", type);
    MPI_Type_contiguous(5, MPI_INT, &type);
    MPI_Type_commit(&type);
    keep("five ints", type);
}

#if MPI_VERSION >= 4
/* No classic twin can hold these numbers, so they are put into the answer here. */
static void build_huge_subarray(void)
{
    const MPI_Count sizes[] = {5000000000, 3}, parts[] = {3000000000, 2},
                    starts[] = {2000000000, 1};
    MPI_Datatype twin;
    MPI_Type_create_subarray(2, (int[]){5, 3}, (int[]){3, 2}, (int[]){2, 1}, MPI_ORDER_C, MPI_INT,
                             &twin);
    MPI_Type_create_subarray_c(2, sizes, parts, starts, MPI_ORDER_C, MPI_INT, &type);
    MPI_Type_set_name(type, "huge subarray");
    struct answer answer = ask_mpi(type, twin);
    for (int i = 1; i <= 5; i += 2)
        answer.integers[i] *= 1000000000;
    write_answer(&answer);
    MPI_Type_free(&twin);
}
#endif

static void build_odd_origins(void)
{
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
    keep("undefined range", type);
    MPI_Type_dup(MPI_DOUBLE, &type);
    keep("dup of named", type);

    MPI_File file;
    MPI_Offset offset;
    MPI_Datatype etype;
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Type_vector(2, 1, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_File_open(MPI_COMM_SELF, "view", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, keep("filetype", type), "native", MPI_INFO_NULL);
    MPI_File_get_view(file, &offset, &etype, &type, representation);
    keep("from a view", type);
    MPI_File_close(&file);
}

static void build_odd_shapes(void)
{
    type = MPI_INT;
    for (int level = 1; level <= DEEP_LEVELS; level++) {
        MPI_Datatype child = type;
        MPI_Type_contiguous(1, child, &type);
        keep(level == DEEP_LEVELS ? "deep" : "", type);
        if (level > 1)
            MPI_Type_free(&child);
    }
    type = MPI_INT;
    for (int level = 1; level <= DOUBLING_LEVELS; level++) {
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){type, type},
                               &type);
        keep(level == DOUBLING_LEVELS ? "doubling" : "", type);
    }
    /* Too wide for an answer. */
    static int places[WIDE_BLOCKS];
    for (int i = 0; i < WIDE_BLOCKS; i++)
        places[i] = 3 * i;
    MPI_Type_create_indexed_block(WIDE_BLOCKS, 2, places, MPI_FLOAT, &type);
    MPI_Type_set_name(type, "wide");
}

static void build_odd_names(void)
{
    char longest[MPI_MAX_OBJECT_NAME] = "";
    memset(longest, 'n', sizeof longest - 1);
    MPI_Type_contiguous(2, MPI_INT, &type);
    keep(longest, type);
    MPI_Type_contiguous(3, MPI_INT, &type);
    keep("é \"q\" \\ \n\033[2J\xff\xc2\x9b", type);
    MPI_Type_set_name(MPI_CHAR, "letter");
    MPI_Type_set_name(MPI_REAL, "");
    MPI_Type_contiguous(4, MPI_REAL, &type);
    keep("2024", type);
    for (int i = 0; i < 3; i++) {
        MPI_Type_contiguous(5 + i, MPI_INT, &type);
        MPI_Type_set_name(type, "namesake");
        if (i == 1)
            MPI_Type_commit(&type);
    }
}

void build_odd_types(void)
{
    build_odd_bounds();
    IF_LARGE_COUNTS(build_huge_subarray());
    build_odd_origins();
    build_odd_shapes();
    build_odd_names();
}
