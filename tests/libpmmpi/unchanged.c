/* An MPI program that knows nothing of libpmmpi, and does what its arguments say. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

/* Until the file has grown by three records. */
static void await_samples(const char *path)
{
    off_t wanted = size_of(path) + (off_t)3 * 96;
    for (int waited_ms = 0; size_of(path) < wanted; waited_ms++) {
        if (waited_ms == 60000)
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        usleep(1000);
    }
}

/* As a plug-in would, long after MPI_Init. */
static void call_the_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*initialise)(const char *) = dlsym(library, "pm_mpi_initialise");
    unsigned (*record)(int, int, int, int) = dlsym(library, "pm_mpi_record");
    void (*finalise)(void) = dlsym(library, "pm_mpi_finalise");
    initialise("own");
    printf("result %u\n", record(1, 1, 1, 1));
    finalise();
}

int main(int argc, char **argv)
{
    int provided, status = 0;
    if (argc > 1 && strcmp(argv[1], "threads") == 0)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    else
        MPI_Init(&argc, &argv);
    for (int i = 1; i + 1 < argc; i += 2) {
        int number = (int)strtol(argv[i + 1], NULL, 10);
        if (strcmp(argv[i], "step") == 0)
            MPI_Pcontrol(number, "a region's name");
        else if (strcmp(argv[i], "enter") == 0)
            MPI_Pcontrol(1, argv[i + 1]);
        else if (strcmp(argv[i], "leave") == 0)
            MPI_Pcontrol(-1, argv[i + 1]);
        else if (strcmp(argv[i], "unnamed") == 0)
            MPI_Pcontrol(1, (intptr_t)number);
        else if (strcmp(argv[i], "barrier") == 0)
            MPI_Barrier(MPI_COMM_WORLD);
        else if (strcmp(argv[i], "await") == 0)
            await_samples(argv[i + 1]);
        else if (strcmp(argv[i], "sleep") == 0)
            usleep(1000 * (useconds_t)number);
        else if (strcmp(argv[i], "library") == 0)
            call_the_library(argv[i + 1]);
        else if (strcmp(argv[i], "shell") == 0)
            status = system(argv[i + 1]) != 0; /* NOLINT(cert-env33-c) */
        else if (strcmp(argv[i], "status") == 0)
            status = number;
    }
    MPI_Finalize();
    return status;
}
