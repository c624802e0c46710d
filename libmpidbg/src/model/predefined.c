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
    {.name = "MPI_CHAR", .kind = INT | C, .usual_size = 1},
    {.name = "MPI_SIGNED_CHAR", .kind = INT | C, .usual_size = 1},
    {.name = "MPI_WCHAR", .kind = INT | C, .usual_size = 4},
    {.name = "MPI_SHORT", .kind = INT | C, .usual_size = 2},
    {.name = "MPI_INT", .kind = INT | C, .usual_size = 4},
    {.name = "MPI_LONG", .kind = INT | C, .usual_size = 8},
    {.name = "MPI_LONG_LONG_INT", .kind = INT | C, .usual_size = 8},
    {.name = "MPI_INT8_T", .kind = INT | C, .usual_size = 1},
    {.name = "MPI_INT16_T", .kind = INT | C, .usual_size = 2},
    {.name = "MPI_INT32_T", .kind = INT | C, .usual_size = 4},
    {.name = "MPI_INT64_T", .kind = INT | C, .usual_size = 8},
    {.name = "MPI_UNSIGNED_CHAR", .kind = UINT | C, .usual_size = 1},
    {.name = "MPI_UNSIGNED_SHORT", .kind = UINT | C, .usual_size = 2},
    {.name = "MPI_UNSIGNED", .kind = UINT | C, .usual_size = 4},
    {.name = "MPI_UNSIGNED_LONG", .kind = UINT | C, .usual_size = 8},
    {.name = "MPI_UNSIGNED_LONG_LONG", .kind = UINT | C, .usual_size = 8},
    {.name = "MPI_UINT8_T", .kind = UINT | C, .usual_size = 1},
    {.name = "MPI_UINT16_T", .kind = UINT | C, .usual_size = 2},
    {.name = "MPI_UINT32_T", .kind = UINT | C, .usual_size = 4},
    {.name = "MPI_UINT64_T", .kind = UINT | C, .usual_size = 8},
    {.name = "MPI_C_BOOL", .kind = UINT | C, .usual_size = 1},
    {.name = "MPI_CXX_BOOL", .kind = UINT | C, .usual_size = 1},
    {.name = "MPI_FLOAT", .kind = FLOAT | C, .usual_size = 4},
    {.name = "MPI_DOUBLE", .kind = FLOAT | C, .usual_size = 8},
    {.name = "MPI_LONG_DOUBLE", .kind = FLOAT | C, .usual_size = 16},
    {.name = "MPIX_C_FLOAT16", .kind = FLOAT | C, .usual_size = 2},
    {.name = "MPIX_BFLOAT16", .kind = FLOAT | C, .usual_size = 2},
    {.name = "MPIX_SHORT_FLOAT", .kind = FLOAT | C, .usual_size = 2},
    {.name = "MPI_C_COMPLEX", .kind = COMPLEX | C, .usual_size = 8},
    {.name = "MPI_C_DOUBLE_COMPLEX", .kind = COMPLEX | C, .usual_size = 16},
    {.name = "MPI_C_LONG_DOUBLE_COMPLEX", .kind = COMPLEX | C, .usual_size = 32},
    {.name = "MPI_CXX_FLOAT_COMPLEX", .kind = COMPLEX | C, .usual_size = 8},
    {.name = "MPI_CXX_DOUBLE_COMPLEX", .kind = COMPLEX | C, .usual_size = 16},
    {.name = "MPI_CXX_LONG_DOUBLE_COMPLEX", .kind = COMPLEX | C, .usual_size = 32},
    {.name = "MPIX_C_SHORT_FLOAT_COMPLEX", .kind = COMPLEX | C, .usual_size = 4},
    {.name = "MPIX_CXX_SHORT_FLOAT_COMPLEX", .kind = COMPLEX | C, .usual_size = 4},
    {.name = "MPI_CHARACTER", .kind = INT | FORTRAN, .usual_size = 1},
    {.name = "MPI_INTEGER", .kind = INT | FORTRAN, .usual_size = 4},
    {.name = "MPI_INTEGER1", .kind = INT | FORTRAN, .usual_size = 1},
    {.name = "MPI_INTEGER2", .kind = INT | FORTRAN, .usual_size = 2},
    {.name = "MPI_INTEGER4", .kind = INT | FORTRAN, .usual_size = 4},
    {.name = "MPI_INTEGER8", .kind = INT | FORTRAN, .usual_size = 8},
    {.name = "MPI_INTEGER16", .kind = INT | FORTRAN, .usual_size = 16},
    {.name = "MPI_LOGICAL", .kind = INT | FORTRAN, .usual_size = 4},
    {.name = "MPI_LOGICAL1", .kind = INT | FORTRAN, .usual_size = 1},
    {.name = "MPI_LOGICAL2", .kind = INT | FORTRAN, .usual_size = 2},
    {.name = "MPI_LOGICAL4", .kind = INT | FORTRAN, .usual_size = 4},
    {.name = "MPI_LOGICAL8", .kind = INT | FORTRAN, .usual_size = 8},
    {.name = "MPI_LOGICAL16", .kind = INT | FORTRAN, .usual_size = 16},
    {.name = "MPI_REAL", .kind = FLOAT | FORTRAN, .usual_size = 4},
    {.name = "MPI_DOUBLE_PRECISION", .kind = FLOAT | FORTRAN, .usual_size = 8},
    {.name = "MPI_REAL2", .kind = FLOAT | FORTRAN, .usual_size = 2},
    {.name = "MPI_REAL4", .kind = FLOAT | FORTRAN, .usual_size = 4},
    {.name = "MPI_REAL8", .kind = FLOAT | FORTRAN, .usual_size = 8},
    {.name = "MPI_REAL16", .kind = FLOAT | FORTRAN, .usual_size = 16},
    {.name = "MPI_COMPLEX", .kind = COMPLEX | FORTRAN, .usual_size = 8},
    {.name = "MPI_DOUBLE_COMPLEX", .kind = COMPLEX | FORTRAN, .usual_size = 16},
    {.name = "MPI_COMPLEX4", .kind = COMPLEX | FORTRAN, .usual_size = 4},
    {.name = "MPI_COMPLEX8", .kind = COMPLEX | FORTRAN, .usual_size = 8},
    {.name = "MPI_COMPLEX16", .kind = COMPLEX | FORTRAN, .usual_size = 16},
    {.name = "MPI_COMPLEX32", .kind = COMPLEX | FORTRAN, .usual_size = 32},
    {.name = "MPI_AINT", .kind = INT | BOTH, .usual_size = 8},
    {.name = "MPI_OFFSET", .kind = INT | BOTH, .usual_size = 8},
    {.name = "MPI_COUNT", .kind = INT | BOTH, .usual_size = 8},
    {.name = "MPI_BYTE", .kind = UINT | BOTH, .usual_size = 1},
    {.name = "MPI_PACKED", .kind = UINT | BOTH, .usual_size = 1},
    {.name = "MPI_LB", .kind = NONTRIVIAL | BOTH, .usual_size = 0},
    {.name = "MPI_UB", .kind = NONTRIVIAL | BOTH, .usual_size = 0},
    {"MPI_FLOAT_INT", NONTRIVIAL | C, .first = "MPI_FLOAT", .second = "MPI_INT"},
    {"MPI_DOUBLE_INT", NONTRIVIAL | C, .first = "MPI_DOUBLE", .second = "MPI_INT"},
    {"MPI_LONG_INT", NONTRIVIAL | C, .first = "MPI_LONG", .second = "MPI_INT"},
    {"MPI_SHORT_INT", NONTRIVIAL | C, .first = "MPI_SHORT", .second = "MPI_INT"},
    {"MPI_LONG_DOUBLE_INT", NONTRIVIAL | C, .first = "MPI_LONG_DOUBLE", .second = "MPI_INT"},
    {"MPI_2INT", NONTRIVIAL | C, .first = "MPI_INT", .second = "MPI_INT"},
    {"MPI_2INTEGER", NONTRIVIAL | FORTRAN, .first = "MPI_INTEGER", .second = "MPI_INTEGER"},
    {"MPI_2REAL", NONTRIVIAL | FORTRAN, .first = "MPI_REAL", .second = "MPI_REAL"},
    {"MPI_2DOUBLE_PRECISION", NONTRIVIAL | FORTRAN, .first = "MPI_DOUBLE_PRECISION",
     .second = "MPI_DOUBLE_PRECISION"},
    {"MPI_2COMPLEX", NONTRIVIAL | FORTRAN, .first = "MPI_COMPLEX", .second = "MPI_COMPLEX"},
    {"MPI_2DOUBLE_COMPLEX", NONTRIVIAL | FORTRAN, .first = "MPI_DOUBLE_COMPLEX",
     .second = "MPI_DOUBLE_COMPLEX"},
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
