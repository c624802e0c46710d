/* Has a runtime call the functions of the library that its argument names. */
#include <roofline/sampling.h>

#include <dlfcn.h>
#include <stddef.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

static double values[1000];

#define FUNCTION(type, name) (*(type *)&(void *){dlsym(library, name)})

int main(int argc, char **argv)
{
    typedef void (*body)(void *);
    void *library = argc > 1 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    if (!library)
        return 1;
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    void *sample = roofline_sampling_start(0, 0, 0);
    GOMP_parallel(FUNCTION(body, "scale"), values, 1, 0);
    roofline_sampling_stop(sample, "openmp");
#ifdef WITH_MPI
    static double others[1000];
    MPI_Op operation;
    MPI_Init(&argc, &argv);
    MPI_Op_create(FUNCTION(MPI_User_function *, "combine"), 1, &operation);
    sample = roofline_sampling_start(0, 0, 0);
    MPI_Reduce_local(others, values, 1000, MPI_DOUBLE, operation);
    roofline_sampling_stop(sample, "mpi");
    MPI_Finalize();
#else
    sample = roofline_sampling_start(1, 0, 0);
    FUNCTION(body, "scale_with_openacc")(values);
    roofline_sampling_stop(sample, "openacc");
#endif
    roofline_sampling_fini();
    return 0;
}
