// Blocks in a member function and in a lambda, as steps.h describes.
#include "steps.h"

namespace solver
{
struct Grid {
    double cells[4] = {};
    __attribute__((noinline)) void exchange(int tag);
};

// clang-format off
void Grid::exchange(int tag)
{
    STEP(MPI_Recv(cells, 4, MPI_DOUBLE, PEER, tag, halo, MPI_STATUS_IGNORE), MPI_Send(cells, 4, MPI_DOUBLE, SUBJECT, tag, halo), "name": "MPI_Recv", "function": "solver::Grid::exchange(int)", "comm": "halo", "source": 1, "receive_tag": 71);
    cells[0]++;
}
} // namespace solver

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    start_steps();
    solver::Grid().exchange(71);
    [] { COLLECTIVE(MPI_Barrier(halo), "name": "MPI_Barrier", "function": "operator()", "comm": "halo", "last": true); }();
    MPI_Finalize();
}
// clang-format on
