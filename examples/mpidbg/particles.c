/*
 * An MPI program with a few datatypes, to point mpidbg at.
 *
 *   particles [SECONDS]
 *
 * Each rank prints its process id, and then waits for that long.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static MPI_Datatype make_particle(void)
{
    MPI_Datatype halo, tags, particle;
    MPI_Type_create_subarray(3, (int[]){10, 20, 30}, (int[]){2, 3, 4}, (int[]){1, 2, 3},
                             MPI_ORDER_C, MPI_DOUBLE, &halo);
    MPI_Type_set_name(halo, "halo");
    MPI_Type_vector(3, 2, -5, MPI_INT, &tags);
    MPI_Type_create_struct(3, (int[]){1, 2, 1}, (MPI_Aint[]){0, 48000, 49000},
                           (MPI_Datatype[]){halo, tags, MPI_DOUBLE_INT}, &particle);
    MPI_Type_set_name(particle, "particle");
    MPI_Type_commit(&particle);
    MPI_Type_free(&halo);
    MPI_Type_free(&tags);
    return particle;
}

int main(int argc, char **argv)
{
    /* Where the kernel's Yama module is on, only this lets a debugger attach without root. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);

    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Datatype particle = make_particle();

    printf("rank %d is process %ld\n", rank, (long)getpid());
    fflush(stdout);
    sleep(argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 60);

    MPI_Type_free(&particle);
    MPI_Finalize();
    return 0;
}
