/* Collectives of three ranks whose buffers have a block for each peer, for `mpi data`. */
#include <mpi.h>
#include <stddef.h>

enum { LENGTH = 32, LAST = 2 };

int main(void)
{
    int out[LENGTH], in[LENGTH], rank;
    for (int i = 0; i < LENGTH; i++)
        out[i] = i;
    MPI_Comm ring;
    MPI_Datatype spaced;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    MPI_Type_vector(2, 1, 2, MPI_INT, &spaced);
    MPI_Type_commit(&spaced);

    int counts[] = {2, 0, 1}, places[] = {8, 0, 2}, starts[] = {0, 8, 16}, ones[] = {1, 1, 1};
    int own = counts[rank], pairs = rank == 1 ? 2 : 1;
    MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT}, mixed[] = {MPI_INT, spaced, MPI_INT};
    MPI_Alltoallv(out, counts, places, MPI_INT, in, (int[]){own, own, own}, starts, MPI_INT, ring);
    MPI_Alltoallw(out, ones, (int[]){4, 40, 20}, mixed, in, (int[]){pairs, pairs, pairs}, starts,
                  ints, ring);
    MPI_Alltoall(out, 1, spaced, in, 2, MPI_INT, ring);
    MPI_Scatterv(out, counts, places, MPI_INT, in, own, MPI_INT, LAST, ring);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, ring);
    MPI_Neighbor_alltoallw(out, ones, (MPI_Aint[]){28, 12}, mixed, in, (int[]){2, 1},
                           (MPI_Aint[]){0, 8}, ints, ring);
    MPI_Scatter(out, 1, MPI_INT, out + 20, 1, MPI_INT, 0, ring);
    MPI_Gatherv(out, 1, spaced, in, (int[]){2, 2, 2}, starts, MPI_INT, 0, ring);
    return MPI_Finalize();
}
