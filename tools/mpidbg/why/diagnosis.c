#include "diagnosis.h"

static void note_watching(struct diagnosis *diagnosis, const struct job *job)
{
    int64_t from = 0, to = INT64_MAX;
    for (int i = 0; i < job->size; i++) {
        const struct rank *rank = job->ranks[i];
        enum rank_state state = diagnosis->waits.states[i];
        diagnosis->has_progress |= state == RANK_PROGRESSING;
        if (state == RANK_NOT_READ)
            APPEND(&diagnosis->not_read, i);
        if (state == RANK_ABORTING)
            APPEND(&diagnosis->aborting, i);
        /* Watching a node ends early once all its ranks have moved on. */
        if (!rank || rank->watched_to == 0 || state == RANK_PROGRESSING)
            continue;
        diagnosis->is_watched = true;
        from = rank->watched_from > from ? rank->watched_from : from;
        to = rank->watched_to < to ? rank->watched_to : to;
    }
    diagnosis->watched_ms = diagnosis->is_watched && to > from ? to - from : 0;
}

/* Notes the doubts of a stuck node, and of the stuck waits beneath it. */
static void note_doubts(struct diagnosis *diagnosis, int number, bool is_noted[])
{
    const struct wait_graph *graph = &diagnosis->waits.graph;
    const struct node *node = &graph->nodes.items[number];
    if (!diagnosis->stuck[number] || is_noted[number])
        return;
    is_noted[number] = diagnosis->has_doubt[node->doubt] = true;
    for (size_t i = 0; i < node->edges.count; i++)
        if (node->edges.items[i] >= graph->rank_count)
            note_doubts(diagnosis, node->edges.items[i], is_noted);
}

static void find_deadlock(struct diagnosis *diagnosis)
{
    const struct wait_graph *graph = &diagnosis->waits.graph;
    diagnosis->stuck = graph_find_stuck(graph, true);
    diagnosis->cycle = graph_find_cycle(graph, diagnosis->stuck);
    if (diagnosis->cycle.count > 0) {
        bool is_proved = diagnosis->not_read.count == 0 && diagnosis->watched_ms > 0;
        diagnosis->verdict = is_proved ? VERDICT_DEADLOCK : VERDICT_PROBABLE_DEADLOCK;
        return;
    }
    free(diagnosis->stuck);
    diagnosis->stuck = graph_find_stuck(graph, false);
    diagnosis->cycle = graph_find_cycle(graph, diagnosis->stuck);
    if (diagnosis->cycle.count > 0)
        diagnosis->verdict = VERDICT_PROBABLE_DEADLOCK;
    bool *is_noted = checked(calloc(graph->nodes.count + 1, sizeof *is_noted));
    for (int rank = 0; rank < graph->rank_count; rank++)
        note_doubts(diagnosis, rank, is_noted);
    free(is_noted);
}

static bool has_computing_thread(const struct rank *rank)
{
    for (size_t i = 0; rank && i < rank->threads.count; i++)
        if (is_computing(&rank->threads.items[i]))
            return true;
    return false;
}

static void find_holding_up(struct diagnosis *diagnosis, bool with_uncertain)
{
    const struct waits *waits = &diagnosis->waits;
    struct walk walk = {.most = SIZE_MAX, .self = -1, .with_uncertain = with_uncertain, .stamp = 1};
    walk.visits = checked(calloc(waits->graph.nodes.count + 1, sizeof *walk.visits));
    for (int i = 0; i < waits->job->size; i++)
        if (waits->states[i] == RANK_IN_MPI)
            graph_walk(&waits->graph, i, &walk);
    rank_array_sort(&walk.ranks);
    for (size_t i = 0; i < walk.ranks.count; i++) {
        int rank = walk.ranks.items[i];
        enum rank_state state = waits->states[rank];
        if (state == RANK_OUTSIDE || state == RANK_GONE || state == RANK_STOPPED ||
            state == RANK_ABORTING ||
            (state == RANK_IN_MPI && has_computing_thread(waits->job->ranks[rank])))
            APPEND(&diagnosis->holding_up, rank);
    }
    diagnosis->is_uncertain = with_uncertain && diagnosis->holding_up.count > 0;
    free(walk.ranks.items);
    free(walk.visits);
}

/* A send that a rank waits for may not show among its receiver's messages, or they may be unread.
 */
static void add_unmatched_sends(struct diagnosis *diagnosis, int rank, const struct call *call)
{
    const struct matching *matching = &diagnosis->waits.matching;
    for (size_t i = 0; i < call->requests.count; i++) {
        const struct request *send = &call->requests.items[i];
        struct endpoint endpoint = endpoint_of(rank, send);
        if (is_pending(send, MPID_REQUEST_SEND) && send->peer >= 0 && !call->waits_for_any &&
            find_match(&matching->messages, endpoint) == MATCH_NO &&
            find_match(&matching->receives, endpoint) == MATCH_NO)
            APPEND(&diagnosis->unmatched, endpoint);
    }
}

static void find_unmatched(struct diagnosis *diagnosis)
{
    const struct waits *waits = &diagnosis->waits;
    for (size_t i = 0; i < waits->matching.messages.count; i++)
        APPEND(&diagnosis->unmatched, waits->matching.messages.items[i]);
    for (int i = 0; i < waits->job->size; i++)
        if (diagnosis->stuck[i])
            add_unmatched_sends(diagnosis, i, &leading_thread(waits->job->ranks[i])->call);
}

static enum verdict verdict_without_deadlock(const struct diagnosis *diagnosis)
{
    const struct waits *waits = &diagnosis->waits;
    if (diagnosis->holding_up.count > 0)
        return VERDICT_WAITING;
    if (diagnosis->aborting.count > 0)
        return VERDICT_UNKNOWN;
    if (diagnosis->has_progress)
        return VERDICT_PROGRESSING;
    if (!diagnosis->is_watched || diagnosis->not_read.count > 0)
        return VERDICT_UNKNOWN;
    bool is_busy = waits->may_be_busy;
    for (int i = 0; i < waits->job->size; i++)
        is_busy |= has_computing_thread(waits->job->ranks[i]);
    return is_busy ? VERDICT_PROGRESSING : VERDICT_UNKNOWN;
}

void diagnose(struct diagnosis *diagnosis, const struct job *job)
{
    *diagnosis = (struct diagnosis){0};
    waits_build(&diagnosis->waits, job);
    note_watching(diagnosis, job);
    find_deadlock(diagnosis);
    find_holding_up(diagnosis, false);
    if (diagnosis->holding_up.count == 0 && diagnosis->cycle.count == 0)
        find_holding_up(diagnosis, true);
    if (diagnosis->cycle.count == 0)
        diagnosis->verdict = verdict_without_deadlock(diagnosis);
    find_unmatched(diagnosis);
    if (diagnosis->verdict != VERDICT_PROGRESSING)
        find_hints(diagnosis);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    waits_free(&diagnosis->waits);
    for (size_t i = 0; i < diagnosis->hints.count; i++)
        free(diagnosis->hints.items[i]);
    free(diagnosis->hints.items);
    free(diagnosis->unmatched.items);
    free(diagnosis->cycle.items);
    free(diagnosis->holding_up.items);
    free(diagnosis->not_read.items);
    free(diagnosis->aborting.items);
    free(diagnosis->stuck);
}
