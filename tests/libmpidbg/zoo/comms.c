/* Communicators of every shape, for a job of any size. */
#include "zoo.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_RANKS = 16, MAX_DIMS = 3, MANY = 20 };

static FILE *file;
static int rank, size;

static void write_list(const char *key, const int values[], int count)
{
    fprintf(file, ", \"%s\": [", key);
    for (int i = 0; i < count; i++)
        fprintf(file, "%s%d", i > 0 ? ", " : "", values[i]);
    fputc(']', file);
}

static void write_members(const char *key, MPI_Group group)
{
    int count, ranks[MAX_RANKS], world_ranks[MAX_RANKS];
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_size(group, &count);
    for (int i = 0; i < count; i++)
        ranks[i] = i;
    MPI_Group_translate_ranks(group, count, ranks, world, world_ranks);
    write_list(key, world_ranks, count);
    MPI_Group_free(&world);
    MPI_Group_free(&group);
}

static void write_topology(MPI_Comm comm, int own_rank)
{
    int kind, in, out, unused, ndims, dims[MAX_DIMS], periods[MAX_DIMS], coords[MAX_DIMS];
    MPI_Topo_test(comm, &kind);
    fputs(", \"topology\": ", file);
    if (kind == MPI_CART) {
        MPI_Cartdim_get(comm, &ndims);
        MPI_Cart_get(comm, MAX_DIMS, dims, periods, coords);
        fputs("{\"kind\": \"cartesian\"", file);
        write_list("dims", dims, ndims);
        write_list("periods", periods, ndims);
        write_list("coords", coords, ndims);
        fputc('}', file);
    } else if (kind == MPI_GRAPH) {
        MPI_Graph_neighbors_count(comm, own_rank, &in);
        fprintf(file, "{\"kind\": \"graph\", \"indegree\": %d, \"outdegree\": %d}", in, in);
    } else if (kind == MPI_DIST_GRAPH) {
        MPI_Dist_graph_neighbors_count(comm, &in, &out, &unused);
        fprintf(file, "{\"kind\": \"dist_graph\", \"indegree\": %d, \"outdegree\": %d}", in, out);
    } else {
        fputs("{\"kind\": \"none\"}", file);
    }
}

/* Names it, unless `name` is NULL, and writes MPI's answers. */
static MPI_Comm keep_comm(const char *name, MPI_Comm comm)
{
    char own_name[MPI_MAX_OBJECT_NAME] = "";
    int length, own_rank, own_size, is_inter;
    MPI_Group group;
    if (comm == MPI_COMM_NULL)
        return comm;
    if (name)
        MPI_Comm_set_name(comm, name);
    MPI_Comm_get_name(comm, own_name, &length);
    MPI_Comm_rank(comm, &own_rank);
    MPI_Comm_size(comm, &own_size);
    MPI_Comm_test_inter(comm, &is_inter);
    fprintf(file,
            "{\"handle\": \"%#" PRIx64 "\", \"fortran_handle\": %d, \"name\": \"%s\", "
            "\"rank\": %d, \"size\": %d, \"intercomm\": %s",
            (uint64_t)HANDLE_VALUE(comm), (int)MPI_Comm_c2f(comm), own_name, own_rank, own_size,
            is_inter ? "true" : "false");
    MPI_Comm_group(comm, &group);
    write_members("members", group);
    if (is_inter) {
        MPI_Comm_remote_group(comm, &group);
        write_members("remote_members", group);
    }
    write_topology(comm, own_rank);
    fputs("}\n", file);
    return comm;
}

static MPI_Comm split(const char *name, MPI_Comm comm, int colour, int key)
{
    MPI_Comm_split(comm, colour, key, &comm);
    return keep_comm(name, comm);
}

static void build_splits(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    keep_comm("dup", comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_free(&comm);
    split(NULL, MPI_COMM_WORLD, rank < size / 2, rank);
    split("strided", MPI_COMM_WORLD, rank % 2, rank);
    split("blocks", MPI_COMM_WORLD, rank % 3 == 2, rank);
    split("all but the first", MPI_COMM_WORLD, rank > 0 ? 0 : MPI_UNDEFINED, rank);
    split("reversed", MPI_COMM_WORLD, 0, -rank);
    comm = split("irregular", MPI_COMM_WORLD, 0, (rank * 3 + 2) % 5);
    split("part of irregular", comm, rank != 1, 0);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    keep_comm("node", comm);
    /* More than MPICH has in its direct table. */
    for (int i = 0; i < MANY; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        keep_comm("", comm);
    }
}

static void build_intercomms(void)
{
    MPI_Comm inter, comm, side = split("side", MPI_COMM_WORLD, rank == 1, -rank);
    int other_leader = rank != 1 ? 1 : size > 2 ? size - 1 : 0;
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, other_leader, 7, &inter);
    keep_comm("inter", inter);
    MPI_Comm_dup(inter, &comm);
    keep_comm("dup of inter", comm);
    MPI_Intercomm_merge(inter, rank == 1, &comm);
    keep_comm("merged", comm);

    /* Each side's leader stays out, where it has others, which leaves MPICH no context to send on.
     */
    int side_size, side_rank;
    MPI_Comm_size(side, &side_size);
    MPI_Comm_rank(side, &side_rank);
    split("part of inter", inter, side_rank == 0 && side_size > 1 ? MPI_UNDEFINED : 0, 0);
}

static void build_grids(void)
{
    MPI_Comm grid, comm;
    int dims[2] = {0, 0};
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){1, 0}, 0, &grid);
    keep_comm("grid", grid);
    MPI_Cart_sub(grid, (int[]){1, 0}, &comm);
    keep_comm("column", comm);
    MPI_Cart_sub(grid, (int[]){0, 0}, &comm);
    keep_comm("point", comm);

    /* An attribute of the program's own, which looks like a distributed graph to MPICH's reader. */
    static int decoy[32] = {3};
    int key;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(grid, key, decoy);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, decoy);
    MPI_Comm_dup(grid, &comm);
    keep_comm("dup of grid", comm);
}

/* Stars around rank 0. */
static void build_graphs(void)
{
    MPI_Comm comm;
    int index[MAX_RANKS], edges[2 * MAX_RANKS] = {0}, weights[MAX_RANKS] = {0};
    for (int i = 0; i < size; i++) {
        index[i] = size - 1 + i;
        edges[i] = (i + 1) % size;
    }
    MPI_Graph_create(MPI_COMM_WORLD, size, index, edges, 0, &comm);
    keep_comm("graph", comm);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank > 0, (int[]){0}, weights,
                                   rank > 0 ? 0 : size - 1, edges, weights, MPI_INFO_NULL, 0,
                                   &comm);
    keep_comm("distributed graph", comm);
}

/* Last, so that nothing takes their places. */
static void build_and_free(void)
{
    MPI_Comm comms[3];
    for (int i = 0; i < 3; i++)
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[i]);
    for (int i = 0; i < 3; i++)
        MPI_Comm_free(&comms[i]);
}

void build_comms(void)
{
    char path[32];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    snprintf(path, sizeof path, "comms.%d", rank);
    file = fopen(path, "w");
    if (!file || size > MAX_RANKS)
        abort();
    keep_comm(NULL, MPI_COMM_WORLD);
    keep_comm("renamed self", MPI_COMM_SELF);
    build_splits();
    if (size > 1)
        build_intercomms();
    build_grids();
    build_graphs();
    build_and_free();
    fclose(file);
}
