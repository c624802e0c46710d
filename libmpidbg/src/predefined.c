#include "predefined.h"

#include <mpidbg/mpidbg.h>

#include <string.h>

enum {
    INT = MPID_TYPE_KIND_INT,
    UINT = MPID_TYPE_KIND_UINT,
    FLOAT = MPID_TYPE_KIND_FLOAT,
    COMPLEX = MPID_TYPE_KIND_COMPLEX,
    NONTRIVIAL = MPID_TYPE_KIND_NONTRIVIAL,
    C = MPID_TYPE_LANG_C,
    FORTRAN = MPID_TYPE_LANG_FORTRAN,
    BOTH = C | FORTRAN,
};

const struct predefined_type predefined_types[] = {
    {.name = "MPI_CHAR", .kind = INT | C},
    {.name = "MPI_SIGNED_CHAR", .kind = INT | C},
    {.name = "MPI_WCHAR", .kind = INT | C},
    {.name = "MPI_SHORT", .kind = INT | C},
    {.name = "MPI_INT", .kind = INT | C},
    {.name = "MPI_LONG", .kind = INT | C},
    {.name = "MPI_LONG_LONG_INT", .kind = INT | C},
    {.name = "MPI_INT8_T", .kind = INT | C},
    {.name = "MPI_INT16_T", .kind = INT | C},
    {.name = "MPI_INT32_T", .kind = INT | C},
    {.name = "MPI_INT64_T", .kind = INT | C},
    {.name = "MPI_UNSIGNED_CHAR", .kind = UINT | C},
    {.name = "MPI_UNSIGNED_SHORT", .kind = UINT | C},
    {.name = "MPI_UNSIGNED", .kind = UINT | C},
    {.name = "MPI_UNSIGNED_LONG", .kind = UINT | C},
    {.name = "MPI_UNSIGNED_LONG_LONG", .kind = UINT | C},
    {.name = "MPI_UINT8_T", .kind = UINT | C},
    {.name = "MPI_UINT16_T", .kind = UINT | C},
    {.name = "MPI_UINT32_T", .kind = UINT | C},
    {.name = "MPI_UINT64_T", .kind = UINT | C},
    {.name = "MPI_C_BOOL", .kind = UINT | C},
    {.name = "MPI_CXX_BOOL", .kind = UINT | C},
    {.name = "MPI_FLOAT", .kind = FLOAT | C},
    {.name = "MPI_DOUBLE", .kind = FLOAT | C},
    {.name = "MPI_LONG_DOUBLE", .kind = FLOAT | C},
    {.name = "MPIX_C_FLOAT16", .kind = FLOAT | C},
    {.name = "MPIX_BFLOAT16", .kind = FLOAT | C},
    {.name = "MPI_C_COMPLEX", .kind = COMPLEX | C},
    {.name = "MPI_C_DOUBLE_COMPLEX", .kind = COMPLEX | C},
    {.name = "MPI_C_LONG_DOUBLE_COMPLEX", .kind = COMPLEX | C},
    {.name = "MPI_CXX_FLOAT_COMPLEX", .kind = COMPLEX | C},
    {.name = "MPI_CXX_DOUBLE_COMPLEX", .kind = COMPLEX | C},
    {.name = "MPI_CXX_LONG_DOUBLE_COMPLEX", .kind = COMPLEX | C},
    {.name = "MPI_CHARACTER", .kind = INT | FORTRAN},
    {.name = "MPI_INTEGER", .kind = INT | FORTRAN},
    {.name = "MPI_INTEGER1", .kind = INT | FORTRAN},
    {.name = "MPI_INTEGER2", .kind = INT | FORTRAN},
    {.name = "MPI_INTEGER4", .kind = INT | FORTRAN},
    {.name = "MPI_INTEGER8", .kind = INT | FORTRAN},
    {.name = "MPI_INTEGER16", .kind = INT | FORTRAN},
    {.name = "MPI_LOGICAL", .kind = INT | FORTRAN},
    {.name = "MPI_LOGICAL1", .kind = INT | FORTRAN},
    {.name = "MPI_LOGICAL2", .kind = INT | FORTRAN},
    {.name = "MPI_LOGICAL4", .kind = INT | FORTRAN},
    {.name = "MPI_LOGICAL8", .kind = INT | FORTRAN},
    {.name = "MPI_LOGICAL16", .kind = INT | FORTRAN},
    {.name = "MPI_REAL", .kind = FLOAT | FORTRAN},
    {.name = "MPI_DOUBLE_PRECISION", .kind = FLOAT | FORTRAN},
    {.name = "MPI_REAL2", .kind = FLOAT | FORTRAN},
    {.name = "MPI_REAL4", .kind = FLOAT | FORTRAN},
    {.name = "MPI_REAL8", .kind = FLOAT | FORTRAN},
    {.name = "MPI_REAL16", .kind = FLOAT | FORTRAN},
    {.name = "MPI_COMPLEX", .kind = COMPLEX | FORTRAN},
    {.name = "MPI_DOUBLE_COMPLEX", .kind = COMPLEX | FORTRAN},
    {.name = "MPI_COMPLEX4", .kind = COMPLEX | FORTRAN},
    {.name = "MPI_COMPLEX8", .kind = COMPLEX | FORTRAN},
    {.name = "MPI_COMPLEX16", .kind = COMPLEX | FORTRAN},
    {.name = "MPI_COMPLEX32", .kind = COMPLEX | FORTRAN},
    {.name = "MPI_AINT", .kind = INT | BOTH},
    {.name = "MPI_OFFSET", .kind = INT | BOTH},
    {.name = "MPI_COUNT", .kind = INT | BOTH},
    {.name = "MPI_BYTE", .kind = UINT | BOTH},
    {.name = "MPI_PACKED", .kind = UINT | BOTH},
    {.name = "MPI_LB", .kind = NONTRIVIAL | BOTH},
    {.name = "MPI_UB", .kind = NONTRIVIAL | BOTH},
    {"MPI_FLOAT_INT", NONTRIVIAL | C, "MPI_FLOAT", "MPI_INT", NULL},
    {"MPI_DOUBLE_INT", NONTRIVIAL | C, "MPI_DOUBLE", "MPI_INT", NULL},
    {"MPI_LONG_INT", NONTRIVIAL | C, "MPI_LONG", "MPI_INT", NULL},
    {"MPI_SHORT_INT", NONTRIVIAL | C, "MPI_SHORT", "MPI_INT", NULL},
    {"MPI_LONG_DOUBLE_INT", NONTRIVIAL | C, "MPI_LONG_DOUBLE", "MPI_INT", NULL},
    {"MPI_2INT", NONTRIVIAL | C, "MPI_INT", "MPI_INT", NULL},
    {"MPI_2INTEGER", NONTRIVIAL | FORTRAN, "MPI_INTEGER", "MPI_INTEGER", NULL},
    {"MPI_2REAL", NONTRIVIAL | FORTRAN, "MPI_REAL", "MPI_REAL", NULL},
    {"MPI_2DOUBLE_PRECISION", NONTRIVIAL | FORTRAN, "MPI_DOUBLE_PRECISION", "MPI_DOUBLE_PRECISION",
     NULL},
    {.name = "MPI_LONG_LONG", .kind = INT | C, .same_as = "MPI_LONG_LONG_INT"},
    {.name = "MPI_C_FLOAT_COMPLEX", .kind = COMPLEX | C, .same_as = "MPI_C_COMPLEX"},
};
const size_t predefined_type_count = sizeof predefined_types / sizeof *predefined_types;

const struct predefined_type *predefined_named(const char *name)
{
    for (size_t i = 0; i < predefined_type_count; i++) {
        const struct predefined_type *type = &predefined_types[i];
        if (strcmp(type->name, name) == 0)
            return type->same_as ? predefined_named(type->same_as) : type;
    }
    return NULL;
}
