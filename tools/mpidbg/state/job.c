#include "job.h"

#include "answers/order.h"

#include <search.h>
#include <stdarg.h>

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *job_string(struct job *job, const char *string)
{
    if (!string || !string[0])
        return NULL;
    const char **kept = tfind(string, &job->strings, by_text);
    if (!kept)
        kept = checked(tsearch(checked(strdup(string)), &job->strings, by_text));
    return *kept;
}

const char *job_format(struct job *job, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        checked(NULL);
    va_end(arguments);
    const char *kept = job_string(job, text);
    free(text);
    return kept;
}

static int by_context_and_members(const void *first, const void *second)
{
    const struct comm *a = first, *b = second;
    ORDER_BY(COMPARE(a->context, b->context));
    ORDER_BY(rank_set_compare(&a->groups[0], &b->groups[0]));
    return rank_set_compare(&a->groups[1], &b->groups[1]);
}

static void free_comm(void *data)
{
    struct comm *comm = data;
    rank_set_free(&comm->groups[0]);
    rank_set_free(&comm->groups[1]);
    free(comm);
}

const struct comm *job_comm(struct job *job, struct comm comm)
{
    /* The two sides of an intercommunicator name its groups in opposite orders. */
    int first = rank_set_compare(&comm.groups[0], &comm.groups[1]) > 0;
    struct comm *copy = checked(malloc(sizeof *copy));
    *copy = (struct comm){comm.context, {comm.groups[first], comm.groups[!first]}};
    struct comm *kept = *(void **)checked(tsearch(copy, &job->comms, by_context_and_members));
    if (kept != copy)
        free_comm(copy);
    return kept;
}

/* A helper that a rank has started inherits its variables, but has not initialised MPI. */
static bool shows_mpi(const struct rank *rank)
{
    const struct thread *thread = leading_thread(rank);
    return !rank->requests_error || (thread && thread->call.name);
}

static const char *place(struct job *job, struct rank *rank)
{
    struct rank *other = job->ranks[rank->rank];
    if (other && shows_mpi(other) && shows_mpi(rank))
        return job_format(job, "two targets are rank %d, so they are of several jobs or moments",
                          rank->rank);
    if (!other || shows_mpi(rank))
        job->ranks[rank->rank] = rank;
    return NULL;
}

static const char *find_size(struct job *job)
{
    int stated = 0;
    for (size_t i = 0; i < job->processes.count; i++) {
        const struct rank *rank = job->processes.items[i];
        if (rank->job_size > 0 && stated > 0 && rank->job_size != stated)
            return job_format(job, "the targets are of several jobs, of %d and of %d ranks", stated,
                              rank->job_size);
        stated = rank->job_size > 0 ? rank->job_size : stated;
        if (rank->rank >= MAX_JOB_SIZE || stated > MAX_JOB_SIZE)
            return job_format(job, "the job has more than the limit of %d ranks", MAX_JOB_SIZE);
        job->size = rank->rank >= job->size ? rank->rank + 1 : job->size;
    }
    job->size = stated > job->size ? stated : job->size;
    return NULL;
}

const char *job_arrange(struct job *job)
{
    const char *problem = find_size(job);
    job->ranks = checked(calloc((size_t)job->size + 1, sizeof(struct rank *)));
    for (size_t i = 0; i < job->processes.count && !problem; i++) {
        struct rank *rank = job->processes.items[i];
        job->is_whole &= rank->rank >= 0;
        problem = rank->rank >= 0 ? place(job, rank) : NULL;
    }
    for (int i = 0; i < job->size && job->is_whole && !problem; i++) {
        if (job->ranks[i])
            continue;
        job->ranks[i] = rank_new();
        *job->ranks[i] = (struct rank){.rank = i, .job_size = -1, .pid = -1, .is_gone = true};
        APPEND(&job->processes, job->ranks[i]);
    }
    return problem;
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->processes.count; i++)
        rank_free(job->processes.items[i]);
    free(job->processes.items);
    free(job->ranks);
    tdestroy(job->strings, free);
    tdestroy(job->comms, free_comm);
}

struct rank *rank_new(void)
{
    struct rank *rank = checked(malloc(sizeof *rank));
    *rank = (struct rank){.rank = -1, .job_size = -1, .pid = -1};
    return rank;
}

struct comm_view *rank_add_view(struct rank *rank, struct comm_view view)
{
    struct comm_view *copy = checked(malloc(sizeof *copy));
    *copy = view;
    copy->index = rank->views.count;
    APPEND(&rank->views, copy);
    return copy;
}

#define TRIM(array)                                                                                \
    if ((array)->count > 0)                                                                        \
    (array)->items = checked(                                                                      \
        reallocarray((array)->items, (array)->capacity = (array)->count, sizeof *(array)->items))

void rank_trim(struct rank *rank)
{
    for (size_t i = 0; i < rank->threads.count; i++) {
        TRIM(&rank->threads.items[i].frames);
        TRIM(&rank->threads.items[i].call.requests);
    }
    TRIM(&rank->threads);
    TRIM(&rank->requests);
    TRIM(&rank->messages);
}

void rank_free(struct rank *rank)
{
    if (!rank)
        return;
    for (size_t i = 0; i < rank->threads.count; i++) {
        free(rank->threads.items[i].frames.items);
        free(rank->threads.items[i].call.requests.items);
    }
    for (size_t i = 0; i < rank->views.count; i++)
        free(rank->views.items[i]);
    free(rank->views.items);
    free(rank->threads.items);
    free(rank->requests.items);
    free(rank->messages.items);
    free(rank);
}

const struct thread *leading_thread(const struct rank *rank)
{
    for (size_t i = 0; i < rank->threads.count; i++)
        if (is_in_mpi(&rank->threads.items[i]))
            return &rank->threads.items[i];
    return rank->threads.items;
}
