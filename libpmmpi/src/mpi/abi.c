#include "abi.h"

#include <dlfcn.h>
#include <mpi.h>
#include <string.h>

#define STANDARD_ABI "MPI's standard ABI (libmpi_abi.so)"

#if defined(MPI_ABI_VERSION)
#define OUR_ABI STANDARD_ABI
#elif defined(OPEN_MPI)
#define OUR_ABI "Open MPI"
#else
#define OUR_ABI "MPICH"
#endif

/* An MPI of the standard ABI keeps its usual name, so only this call of MPI 5 tells. */
static bool is_standard_abi(void)
{
    int (*get_version)(int *major, int *minor) = dlsym(RTLD_DEFAULT, "PMPI_Abi_get_version");
    int major = -1, minor;
    /* Or the program's next call of it would report our miss. */
    dlerror();
    return get_version && get_version(&major, &minor) == MPI_SUCCESS && major > 0;
}

/* The name of the program's MPI, and its ABI. Both are left for an MPI that isn't known. */
static void identify(const char **name, const char **abi)
{
    static const char *const known[][2] = {{"Open MPI", "Open MPI"},
                                           {"Spectrum MPI", "Open MPI"},
                                           {"MVAPICH", "MPICH"},
                                           {"Intel(R) MPI", "MPICH"},
                                           {"MPICH", "MPICH"}};
    /* Room for any MPI's answer, not only for the one whose header this is. */
    char version[16384] = "";
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strstr(version, known[i][0])) {
            *name = known[i][0];
            *abi = known[i][1];
            return;
        }
    }
}

bool abi_is_ours(struct reason *why_not)
{
    const char *name = OUR_ABI, *abi = OUR_ABI;
    if (is_standard_abi())
        name = abi = STANDARD_ABI;
    else
        identify(&name, &abi);
    return strcmp(abi, OUR_ABI) == 0 ||
           FAIL(why_not,
                "the program uses %s, and libpmmpi was built for " OUR_ABI
                "; build both with one mpicc",
                name);
}
