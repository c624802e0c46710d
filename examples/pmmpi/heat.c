/*
 * Logs the energy of each step of a heat equation on a ring of ranks.
 *
 *   mpiexec -n 2 heat [LOG]
 */
#include <pmmpi/pm_mpi_lib.h>

#include <mpi.h>
#include <stdio.h>

enum { POINTS = 200000, STEPS = 4, SWEEPS_PER_STEP = 500 };
enum { STEP_BEGINS = 1, SWEEPS_DONE = 2 };

/* With a halo point at each end. */
static double temperature[POINTS + 2];

static void sweep(int left, int right)
{
    MPI_Sendrecv(&temperature[1], 1, MPI_DOUBLE, left, 0, &temperature[POINTS + 1], 1, MPI_DOUBLE,
                 right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&temperature[POINTS], 1, MPI_DOUBLE, right, 1, &temperature[0], 1, MPI_DOUBLE,
                 left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double before = temperature[0];
    for (int i = 1; i <= POINTS; i++) {
        double here = temperature[i];
        temperature[i] += 0.25 * (before - 2 * here + temperature[i + 1]);
        before = here;
    }
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 1; i <= POINTS; i++)
        temperature[i] = 100.0 * i / POINTS;

    pm_mpi_initialise(argc > 1 ? argv[1] : NULL);
    for (int step = 1; step <= STEPS; step++) {
        pm_mpi_record(step, STEP_BEGINS, 1, 0);
        for (int i = 0; i < SWEEPS_PER_STEP; i++)
            sweep((rank + size - 1) % size, (rank + 1) % size);
        pm_mpi_record(step, SWEEPS_DONE, 0, 0);
    }
    pm_mpi_finalise();

    if (rank == 0)
        printf("heat: the first point has warmed to %.2f\n", temperature[1]);
    MPI_Finalize();
    return 0;
}
