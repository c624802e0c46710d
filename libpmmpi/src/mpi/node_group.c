#include "node_group.h"

#include "message.h"
#include "node/cpu_time.h"
#include "node/node_key.h"

enum { LEADER = 0, COLOUR_BITS = 31 };

/* Ranks that share memory and give one name are one node, whatever their trees. */
static uint64_t agree_on_key(MPI_Comm everyone, const struct settings *settings)
{
    MPI_Comm neighbours;
    uint64_t name = node_key_of_name(settings), tree = node_key_of_tree(settings);
    uint64_t first[] = {name, tree};
    if (MPI_Comm_split_type(everyone, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours) !=
        MPI_SUCCESS)
        return tree;
    MPI_Bcast(first, 2, MPI_UINT64_T, LEADER, neighbours);
    MPI_Comm_free(&neighbours);
    return node_is_named() && first[0] == name ? first[1] : tree;
}

/* MPI's own idea of a node won't do: MPIR_CVAR_NOLOCAL makes each rank one. */
void node_group_open(struct node_group *group, MPI_Comm everyone, const struct settings *settings)
{
    MPI_Comm coarse;
    int rank;
    uint64_t key = agree_on_key(everyone, settings);
    *group = (struct node_group){.lock = PTHREAD_MUTEX_INITIALIZER, .start_cpu_us = own_cpu_us()};
    /* In two steps, since one colour has too few bits to tell 10,000 nodes apart. */
    MPI_Comm_split(everyone, (int)(key & INT_MAX), 0, &coarse);
    MPI_Comm_split(coarse, (int)(key >> COLOUR_BITS & INT_MAX), 0, &group->ranks);
    MPI_Comm_free(&coarse);
    MPI_Comm_rank(group->ranks, &rank);
    group->leads = rank == LEADER;
    if (group->leads)
        group->node_start = node_cpu_times();
}

static void publish(void *context)
{
    struct node_group *group = context;
    pthread_mutex_lock(&group->lock);
    accelerator_publisher_update(&group->publisher);
    pthread_mutex_unlock(&group->lock);
}

void node_group_share_accelerators(struct node_group *group, int table_id,
                                   const struct settings *settings)
{
    struct reason why;
    MPI_Bcast(&table_id, 1, MPI_INT, LEADER, group->ranks);
    if (table_id < 0)
        return;
    group->publishes =
        !group->leads && accelerator_publisher_open(&group->publisher, table_id, settings);
    if (group->publishes &&
        !ticker_start(&group->ticker, ACCELERATOR_PUBLISH_NS, publish, group, &why))
        SAY("some accelerators of node %s are read only at records: %s.", settings->node_name,
            why.text);
    MPI_Barrier(group->ranks);
}

void node_group_publish(struct node_group *group)
{
    if (group->publishes)
        publish(group);
}

struct cpu_times node_group_cpu_times(const struct node_group *group)
{
    int64_t mine = own_cpu_us() - group->start_cpu_us, all = 0;
    MPI_Reduce(&mine, &all, 1, MPI_INT64_T, MPI_SUM, LEADER, group->ranks);
    return group->leads ? node_cpu_times_since(group->node_start, all) : (struct cpu_times){0};
}

void node_group_close(struct node_group *group)
{
    ticker_stop(&group->ticker);
    if (group->publishes)
        accelerator_publisher_close(&group->publisher);
    MPI_Comm_free(&group->ranks);
}
