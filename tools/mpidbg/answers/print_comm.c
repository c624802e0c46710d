#include "print_comm.h"

#include "escape.h"
#include "rank_list.h"

#include <inttypes.h>

enum { MAX_RUNS_SHOWN = 16 };

static const char *const topology_names[] = {
    [MPID_TOPOLOGY_NONE] = "none",
    [MPID_TOPOLOGY_CARTESIAN] = "cartesian",
    [MPID_TOPOLOGY_GRAPH] = "graph",
    [MPID_TOPOLOGY_DIST_GRAPH] = "dist_graph",
};

static void print_members(FILE *out, const char *label, const int members[], int count)
{
    fprintf(out, "  %s ", label);
    if (members)
        print_ranks(out, members, count, MAX_RUNS_SHOWN);
    else
        fputs("unavailable", out);
}

static void print_per_dimension(FILE *out, const char *label, const int values[], int ndims)
{
    fprintf(out, " %s [", label);
    for (int i = 0; i < ndims; i++)
        fprintf(out, "%s%d", i > 0 ? " " : "", values[i]);
    fputc(']', out);
}

static void print_topology(FILE *out, const mpid_topology_t *topology, bool is_for_all)
{
    fprintf(out, "  %s", topology_names[topology->kind]);
    if (topology->kind == MPID_TOPOLOGY_CARTESIAN) {
        print_per_dimension(out, "dims", topology->dims, topology->ndims);
        print_per_dimension(out, "periods", topology->periods, topology->ndims);
        if (!is_for_all)
            print_per_dimension(out, "coords", topology->coords, topology->ndims);
    } else if (!is_for_all) {
        fprintf(out, " indegree %d outdegree %d", topology->indegree, topology->outdegree);
    }
}

static void print_facts(FILE *out, const struct comm_copy *comm, enum comm_scope scope)
{
    bool is_for_all = scope != ONE_MEMBER;
    print_for_terminal(out, comm->name[0] ? comm->name : "(unnamed)");
    if (!comm->name[0] && comm->context >= 0 &&
        (scope == ONE_MEMBER || (scope == ALL_MEMBERS && !comm_is_solitary(comm))))
        fprintf(out, "  context %" PRId64, comm->context);
    if (!is_for_all)
        fprintf(out, "  rank %d", comm->rank);
    fprintf(out, "  size %d", comm->size);
    if (!is_for_all || !comm_is_solitary(comm))
        print_members(out, "members", comm->members, comm->size);
    if (comm->flags & MPID_COMM_INFO_INTERCOMM) {
        fprintf(out, "  intercomm  remote size %d", comm->remote_size);
        print_members(out, "remote members", comm->remote_members, comm->remote_size);
    }
    if (comm->topology && comm->topology->kind != MPID_TOPOLOGY_NONE)
        print_topology(out, comm->topology, is_for_all);
    fputs(comm->flags & MPID_COMM_INFO_INTERNAL ? "  internal" : "", out);
}

void print_comm(FILE *out, const struct comm_copy *comm, enum comm_scope scope)
{
    if (scope == ONE_MEMBER)
        fprintf(out, "%#" PRIx64 "  ", comm->handle);
    if (comm->name)
        print_facts(out, comm, scope);
    if (comm->error) {
        fputs(comm->name ? "  (" : "(", out);
        print_for_terminal(out, comm->error);
        fputc(')', out);
    }
    fputc('\n', out);
}

static void print_json_array(FILE *out, const char *key, const int values[], int count)
{
    fprintf(out, ", \"%s\": ", key);
    if (values)
        print_json_ints(out, values, count);
    else
        fputs("null", out);
}

static void print_json_topology(FILE *out, const mpid_topology_t *topology)
{
    if (!topology) {
        fputs(", \"topology\": null", out);
        return;
    }
    fprintf(out, ", \"topology\": {\"kind\": \"%s\"", topology_names[topology->kind]);
    if (topology->kind == MPID_TOPOLOGY_CARTESIAN) {
        print_json_array(out, "dims", topology->dims, topology->ndims);
        print_json_array(out, "periods", topology->periods, topology->ndims);
        print_json_array(out, "coords", topology->coords, topology->ndims);
    } else if (topology->kind != MPID_TOPOLOGY_NONE) {
        fprintf(out, ", \"indegree\": %d, \"outdegree\": %d", topology->indegree,
                topology->outdegree);
    }
    fputc('}', out);
}

static const char *flag(const struct comm_copy *comm, enum mpid_comm_info_bitmap_t bit)
{
    return comm->flags & bit ? "true" : "false";
}

void print_json_comm(FILE *out, const struct comm_copy *comm)
{
    fprintf(out, "{\"handle\": \"%#" PRIx64 "\", \"name\": ", comm->handle);
    print_json_string(out, comm->name ? comm->name : "");
    if (comm->name) {
        fprintf(out, ", \"fortran_handle\": %" PRId64 ", \"rank\": %d, \"size\": %d",
                comm->fortran_handle, comm->rank, comm->size);
        fprintf(out, ", \"predefined\": %s, \"internal\": %s, \"intercomm\": %s",
                flag(comm, MPID_COMM_INFO_PREDEFINED), flag(comm, MPID_COMM_INFO_INTERNAL),
                flag(comm, MPID_COMM_INFO_INTERCOMM));
        if (comm->context >= 0)
            fprintf(out, ", \"context\": %" PRId64, comm->context);
        print_json_array(out, "members", comm->members, comm->size);
        if (comm->flags & MPID_COMM_INFO_INTERCOMM)
            print_json_array(out, "remote_members", comm->remote_members, comm->remote_size);
        print_json_topology(out, comm->topology);
    }
    if (comm->error) {
        fputs(", \"error\": ", out);
        print_json_string(out, comm->error);
    }
    fputc('}', out);
}
