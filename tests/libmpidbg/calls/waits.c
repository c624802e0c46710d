/* Blocks in one MPI call after another, as steps.h describes. */
#include "steps.h"

enum { WARM_UP_ROUNDS = 30 };

static double out[2 * LARGE], in[2 * LARGE];

#define SEND(count, tag) MPI_Send(out, count, MPI_DOUBLE, SUBJECT, tag, halo)
#define RECEIVE(count, tag) MPI_Recv(in, count, MPI_DOUBLE, SUBJECT, tag, halo, MPI_STATUS_IGNORE)
#define IGNORE MPI_STATUS_IGNORE

/* A step stays on one line, which is the line that its stack must show. */
/* clang-format off */
static void point_to_point(void)
{
    MPI_Message message;
    STEP(MPI_Recv(in, 5, MPI_DOUBLE, PEER, 71, halo, IGNORE), SEND(5, 71), "name": "MPI_Recv", "comm": "halo", "source": 1, "receive_tag": 71, "count": 5, "datatype": "MPI_DOUBLE");
    STEP(MPI_Recv(in, 5, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, halo, IGNORE), SEND(5, 72), "name": "MPI_Recv", "comm": "halo", "source": -1, "receive_tag": -1, "count": 5, "datatype": "MPI_DOUBLE");
    STEP(MPI_Recv(in, 3, MPI_INT, 0, 32767, MPI_COMM_WORLD, IGNORE), MPI_Send(out, 3, MPI_INT, 1, 32767, MPI_COMM_WORLD), "name": "MPI_Recv", "comm": "MPI_COMM_WORLD", "source": 0, "receive_tag": 32767, "count": 3, "datatype": "MPI_INT");
    STEP(MPI_Ssend(out, 6, MPI_DOUBLE, PEER, 73, halo), RECEIVE(6, 73), "name": "MPI_Ssend", "comm": "halo", "dest": 1, "send_tag": 73, "count": 6, "datatype": "MPI_DOUBLE");
    STEP(MPI_Send(out, LARGE, MPI_DOUBLE, PEER, 74, halo), RECEIVE(LARGE, 74), "name": "MPI_Send", "comm": "halo", "dest": 1, "send_tag": 74, "count": 524288, "datatype": "MPI_DOUBLE");
    STEP(MPI_Probe(PEER, 75, halo, IGNORE), SEND(1, 75), "name": "MPI_Probe", "comm": "halo", "source": 1, "receive_tag": 75);
    STEP(MPI_Mprobe(PEER, 76, halo, &message, IGNORE), SEND(1, 76), "name": "MPI_Mprobe", "comm": "halo", "source": 1, "receive_tag": 76);
    if (is_subject) {
        MPI_Mrecv(in, 1, MPI_DOUBLE, &message, IGNORE);
        MPI_Recv(in, 1, MPI_DOUBLE, PEER, 75, halo, IGNORE);
    }
    STEP(MPI_Sendrecv(out, LARGE, MPI_DOUBLE, PEER, 77, in, 2, MPI_DOUBLE, PEER, 78, halo, IGNORE), (RECEIVE(LARGE, 77), SEND(2, 78)), "name": "MPI_Sendrecv", "comm": "halo", "dest": 1, "send_tag": 77, "source": 1, "receive_tag": 78, "count": 524288, "datatype": "MPI_DOUBLE");
    STEP(MPI_Sendrecv(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 79, in, 2, MPI_DOUBLE, PEER, 80, halo, IGNORE), SEND(2, 80), "name": "MPI_Sendrecv", "comm": "halo", "dest": -2, "send_tag": 79, "source": 1, "receive_tag": 80, "count": 1, "datatype": "MPI_DOUBLE", "optional": ["dest", "send_tag"]);
    STEP(MPI_Sendrecv_replace(in, 2, MPI_DOUBLE, PEER, 81, PEER, 82, halo, IGNORE), (RECEIVE(2, 81), SEND(2, 82)), "name": "MPI_Sendrecv_replace", "comm": "halo", "dest": 1, "send_tag": 81, "source": 1, "receive_tag": 82, "count": 2, "datatype": "MPI_DOUBLE", "optional": ["dest", "send_tag"]);
}

static MPI_Request requests[3];

/* A null request lies between two receives. */
static void post_two(void)
{
    requests[0] = requests[1] = requests[2] = MPI_REQUEST_NULL;
    for (size_t i = 0; is_subject && i < 2; i++)
        MPI_Irecv(in + 4 * i, 4, MPI_DOUBLE, PEER, 90 + (int)i, halo, &requests[2 * i]);
}

#define TWO(step) (post_two(), step, MPI_Waitall(3, requests, statuses))
#define BOTH (SEND(4, 90), SEND(4, 91))
#define POLL(test) ({ for (done = 0; !done;) (test); })

static void completions(void)
{
    MPI_Status statuses[3];
    int done, index, indices[3];
    TWO(STEP(MPI_Wait(&requests[2], IGNORE), BOTH, "name": "MPI_Wait", "tags": [91]));
    TWO(STEP(MPI_Waitall(3, requests, statuses), BOTH, "name": "MPI_Waitall", "tags": [90, 91]));
    TWO(STEP(MPI_Waitany(3, requests, &index, IGNORE), BOTH, "name": "MPI_Waitany", "tags": [90, 91]));
    TWO(STEP(MPI_Waitsome(3, requests, &done, indices, statuses), BOTH, "name": "MPI_Waitsome", "tags": [90, 91]));
    TWO(STEP(POLL(MPI_Test(&requests[0], &done, IGNORE)), BOTH, "name": "MPI_Test", "tags": [90]));
    TWO(STEP(POLL(MPI_Testall(3, requests, &done, statuses)), BOTH, "name": "MPI_Testall", "tags": [90, 91]));
    TWO(STEP(POLL(MPI_Testany(3, requests, &index, &done, IGNORE)), BOTH, "name": "MPI_Testany", "tags": [90, 91]));
    TWO(STEP(POLL(MPI_Testsome(3, requests, &done, indices, statuses)), BOTH, "name": "MPI_Testsome", "tags": [90, 91]));
    TWO(STEP(POLL(MPI_Iprobe(PEER, 92, halo, &done, IGNORE)), (BOTH, SEND(1, 92)), "name": "MPI_Iprobe", "comm": "halo", "source": 1, "receive_tag": 92, "optional": ["source", "receive_tag"]));
    if (is_subject)
        MPI_Recv(in, 1, MPI_DOUBLE, PEER, 92, halo, IGNORE);
}

#define D MPI_DOUBLE

/* Each root is the one that makes the subject wait. */
static void collectives(void)
{
    int counts[] = {3, 3}, starts[] = {0, 3}, bytes[] = {0, 24};
    MPI_Datatype types[] = {D, D};
    COLLECTIVE(MPI_Barrier(halo), "name": "MPI_Barrier", "comm": "halo");
    COLLECTIVE(MPI_Barrier(MPI_COMM_WORLD), "name": "MPI_Barrier", "comm": "MPI_COMM_WORLD");
    COLLECTIVE(MPI_Bcast(in, 3, D, PEER, halo), "name": "MPI_Bcast", "comm": "halo", "root": 1, "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Reduce(out, in, 3, D, MPI_SUM, SUBJECT, halo), "name": "MPI_Reduce", "comm": "halo", "root": 0, "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Allreduce(out, in, 3, D, MPI_SUM, halo), "name": "MPI_Allreduce", "comm": "halo", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Scan(out, in, 3, D, MPI_SUM, MPI_COMM_WORLD), "name": "MPI_Scan", "comm": "MPI_COMM_WORLD", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Exscan(out, in, 3, D, MPI_SUM, MPI_COMM_WORLD), "name": "MPI_Exscan", "comm": "MPI_COMM_WORLD", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Reduce_scatter(out, in, counts, D, MPI_SUM, halo), "name": "MPI_Reduce_scatter", "comm": "halo");
    COLLECTIVE(MPI_Reduce_scatter_block(out, in, 3, D, MPI_SUM, halo), "name": "MPI_Reduce_scatter_block", "comm": "halo", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Gather(out, 3, D, in, 3, D, SUBJECT, halo), "name": "MPI_Gather", "comm": "halo", "root": 0, "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Gatherv(out, 3, D, in, counts, starts, D, SUBJECT, halo), "name": "MPI_Gatherv", "comm": "halo", "root": 0, "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Scatter(out, 3, D, in, 3, D, PEER, halo), "name": "MPI_Scatter", "comm": "halo", "root": 1, "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Scatterv(out, counts, starts, D, in, 3, D, PEER, halo), "name": "MPI_Scatterv", "comm": "halo", "root": 1, "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Allgather(out, 3, D, in, 3, D, halo), "name": "MPI_Allgather", "comm": "halo", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Allgatherv(out, 3, D, in, counts, starts, D, halo), "name": "MPI_Allgatherv", "comm": "halo", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Alltoall(out, 3, D, in, 3, D, halo), "name": "MPI_Alltoall", "comm": "halo", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_Alltoallv(out, counts, starts, D, in, counts, starts, D, halo), "name": "MPI_Alltoallv", "comm": "halo");
    COLLECTIVE(MPI_Alltoallw(out, counts, bytes, types, in, counts, bytes, types, halo), "name": "MPI_Alltoallw", "comm": "halo");
}

static void objects(void)
{
    MPI_Comm made, ring;
    MPI_File file;
    MPI_Win window;
    void *base;
    COLLECTIVE(MPI_Comm_dup(halo, &made), "name": "MPI_Comm_dup", "comm": "halo", "optional": ["comm"]);
    COLLECTIVE(MPI_Comm_split(halo, 0, 0, &made), "name": "MPI_Comm_split", "comm": "halo", "optional": ["comm"]);
    COLLECTIVE(MPI_Cart_create(halo, 1, (int[]){2}, (int[]){0}, 0, &ring), "name": "MPI_Cart_create", "comm": "halo", "optional": ["comm"]);
    MPI_Comm_set_name(ring, "ring");
    COLLECTIVE(MPI_Neighbor_allgather(out, 3, D, in, 3, D, ring), "name": "MPI_Neighbor_allgather", "comm": "ring", "count": 3, "datatype": "MPI_DOUBLE");
    COLLECTIVE(MPI_File_open(halo, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file), "name": "MPI_File_open", "comm": "halo", "optional": ["comm"]);
    COLLECTIVE(MPI_File_set_view(file, 0, D, D, "native", MPI_INFO_NULL), "name": "MPI_File_set_view");
    COLLECTIVE(MPI_File_write_ordered(file, out, 3, D, IGNORE), "name": "MPI_File_write_ordered");
    MPI_File_close(&file);
    COLLECTIVE(MPI_Win_allocate(64, 1, MPI_INFO_NULL, halo, &base, &window), "name": "MPI_Win_allocate", "comm": "halo", "optional": ["comm"]);
    COLLECTIVE(MPI_Win_fence(0, window), "name": "MPI_Win_fence");
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    MPI_Request unrelated = MPI_REQUEST_NULL;
    MPI_Init(&argc, &argv);
    start_steps();
    /* MPICH changes its algorithms once a communicator has been used a while. */
    for (int i = 0; i < WARM_UP_ROUNDS; i++) {
        MPI_Barrier(halo);
        MPI_Bcast(in, 3, D, PEER, halo);
        MPI_Allreduce(out, in, 3, D, MPI_SUM, halo);
    }
    /* No call must take this request for its own. */
    if (is_subject)
        MPI_Irecv(in + LARGE, 1, D, PEER, 1000, halo, &unrelated);
    point_to_point();
    if (is_subject)
        MPI_Cancel(&unrelated);
    MPI_Wait(&unrelated, IGNORE);
    completions();
    collectives();
    objects();
    COLLECTIVE(MPI_Finalize(), "name": "MPI_Finalize", "last": true);
    return 0;
}
/* clang-format on */
