/* The usual causes of a hang. Each kind gets one sentence, about the first ranks that show it. */
#include "diagnosis.h"

#include "answers/escape.h"
#include "answers/string_stream.h"
#include "state/frames.h"
#include "state/print_call.h"

#include <inttypes.h>

/* Of one rank's receives, as a long MPI_Waitall would else cost the square of its length. */
enum { MAX_RECEIVES_TRIED = 64 };

/* A hint prints its sentence, or nothing. */
typedef void hint(FILE *out, const struct diagnosis *diagnosis);

/* NULL unless the rank has stayed in MPI. */
static const struct call *call_of(const struct diagnosis *diagnosis, int rank)
{
    const struct waits *waits = &diagnosis->waits;
    return waits->states[rank] == RANK_IN_MPI ? &leading_thread(waits->job->ranks[rank])->call
                                              : NULL;
}

static int next_in_cycle(const struct diagnosis *diagnosis, size_t place)
{
    return diagnosis->cycle.items[(place + 1) % diagnosis->cycle.count];
}

static bool is_known_to_wait_for(const struct diagnosis *diagnosis, int rank, int other)
{
    struct walk walk = {.most = SIZE_MAX, .self = -1, .stamp = 1};
    walk.visits = checked(calloc(diagnosis->waits.graph.nodes.count, sizeof *walk.visits));
    graph_walk(&diagnosis->waits.graph, rank, &walk);
    bool is_known = walk.visits[other];
    free(walk.visits);
    free(walk.ranks.items);
    return is_known;
}

static void print_name_on_comm(FILE *out, const struct call *call)
{
    print_for_terminal(out, call->name ? call->name : "a polling loop");
    if (call->view) {
        fputs(" on ", out);
        print_view(out, call->view);
    }
}

static const struct request *awaited_at(const struct diagnosis *diagnosis, size_t place)
{
    const struct rank *rank = diagnosis->waits.job->ranks[diagnosis->cycle.items[place]];
    struct call call = call_or_poll(rank, leading_thread(rank));
    return leading_request(&call);
}

/* Messages that nearly match */

enum difference { IN_TAG, IN_COMM, IN_SOURCE };

static bool differs_only(const struct endpoint *message, const struct request *receive,
                         enum difference difference)
{
    const enum likelihood matches[] = {[IN_TAG] = match_values(message->request->tag, receive->tag),
                                       [IN_COMM] =
                                           match_comms(message->request->view, receive->view),
                                       [IN_SOURCE] = match_values(message->sender, receive->peer)};
    for (enum difference i = IN_TAG; i <= IN_SOURCE; i++)
        if (matches[i] != (i == difference ? MATCH_NO : MATCH_YES))
            return false;
    return true;
}

/* A receive that the message's receiver waits for, or has posted while the sender waits. */
static const struct request *find_near_receive(const struct diagnosis *diagnosis,
                                               const struct endpoint *message,
                                               enum difference difference)
{
    const struct call *call = call_of(diagnosis, message->receiver);
    if (!call || message->sender < 0)
        return NULL;
    const request_array *lists[] = {&call->requests,
                                    &diagnosis->waits.job->ranks[message->receiver]->requests};
    for (int list = 0; list < (diagnosis->stuck[message->receiver] ? 2 : 1); list++)
        for (size_t i = 0; i < lists[list]->count && i < MAX_RECEIVES_TRIED; i++)
            if (is_pending(&lists[list]->items[i], MPID_REQUEST_RECEIVE) &&
                differs_only(message, &lists[list]->items[i], difference))
                return &lists[list]->items[i];
    return NULL;
}

static void print_near_match(FILE *out, const struct endpoint *message,
                             const struct request *receive, enum difference difference)
{
    const struct request *sent = message->request;
    fprintf(out, "Rank %d sent rank %d a message", message->sender, message->receiver);
    if (sent->tag >= 0)
        fprintf(out, " with tag %d", sent->tag);
    if (sent->bytes >= 0)
        fprintf(out, " (%" PRId64 " byte%s)", sent->bytes, sent->bytes == 1 ? "" : "s");
    if (difference == IN_COMM) {
        fputs(" on ", out);
        print_view(out, sent->view);
    }
    fprintf(out, " that nothing has received, and rank %d expects ", message->receiver);
    if (difference == IN_TAG) {
        fprintf(out, "tag %d. Is one of the tags wrong?", receive->tag);
    } else if (difference == IN_COMM) {
        fputs("one on ", out);
        print_view(out, receive->view);
        fputs(". Is one of the communicators wrong?", out);
    } else {
        fprintf(out, "one from rank %d. Is the source or the destination wrong?", receive->peer);
    }
}

static bool hint_near_match(FILE *out, const struct diagnosis *diagnosis,
                            enum difference difference)
{
    for (size_t i = 0; i < diagnosis->unmatched.count; i++) {
        const struct endpoint *message = &diagnosis->unmatched.items[i];
        const struct request *receive = find_near_receive(diagnosis, message, difference);
        /* While the expected sender is merely late, an early message from another is normal. */
        if (receive && (diagnosis->stuck[message->receiver] ||
                        (difference != IN_SOURCE && receive->peer == message->sender))) {
            print_near_match(out, message, receive, difference);
            return true;
        }
    }
    return false;
}

static void near_match(FILE *out, const struct diagnosis *diagnosis)
{
    for (enum difference difference = IN_TAG; difference <= IN_SOURCE; difference++)
        if (hint_near_match(out, diagnosis, difference))
            return;
}

/* Collectives */

static bool is_collective(const struct call *call)
{
    return call->kind == MPID_CALL_COLLECTIVE || call->kind == MPID_CALL_NEIGHBOR_COLLECTIVE;
}

static void collectives_disagree(FILE *out, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->cycle.count; i++) {
        int rank = diagnosis->cycle.items[i], other = next_in_cycle(diagnosis, i);
        const struct call *a = call_of(diagnosis, rank), *b = call_of(diagnosis, other);
        if (rank == other || !is_collective(a) || !is_collective(b))
            continue;
        fprintf(out, "Rank %d is in ", rank);
        print_name_on_comm(out, a);
        if (a->name == b->name && comm_of(a->view) == comm_of(b->view) && a->root != b->root) {
            fprintf(out, " with root %d, and rank %d with root %d. Is one of the roots wrong?",
                    a->root, other, b->root);
            return;
        }
        if (a->name == b->name && is_collective_over_groups(a)) {
            fprintf(out, ", and so is rank %d. Do they agree on the tag, and on who takes part?",
                    other);
            return;
        }
        fprintf(out, " while rank %d is in ", other);
        print_name_on_comm(out, b);
        fputs(". Do they call collectives in different orders, or does one skip a call?", out);
        return;
    }
}

static void collective_is_skipped(FILE *out, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->cycle.count && diagnosis->hints.count == 0; i++) {
        int rank = diagnosis->cycle.items[i], other = next_in_cycle(diagnosis, i);
        const struct request *request = awaited_at(diagnosis, i),
                             *others = awaited_at(diagnosis, (i + 1) % diagnosis->cycle.count);
        bool is_nonblocking = request && request->kind == MPID_REQUEST_COLLECTIVE;
        if ((!is_collective(call_of(diagnosis, rank)) && !is_nonblocking) || !others ||
            others->kind == MPID_REQUEST_COLLECTIVE)
            continue;
        fprintf(out, "Rank %d is in ", rank);
        print_name_on_comm(out, call_of(diagnosis, rank));
        fputs(is_nonblocking ? " for a nonblocking collective" : "", out);
        fprintf(out, ", which %s rank %d, but that waits in ",
                is_known_to_wait_for(diagnosis, rank, other) ? "needs" : "may need", other);
        print_name_on_comm(out, call_of(diagnosis, other));
        fputs(". Should the message be sent and received before the collective?", out);
        return;
    }
}

static void sizes_disagree(FILE *out, const struct diagnosis *diagnosis)
{
    static const char *const uniform[] = {"MPI_Bcast", "MPI_Reduce", "MPI_Allreduce"};
    const struct waits *waits = &diagnosis->waits;
    for (size_t i = 1; i < waits->arrivals.count; i++) {
        const struct arrival *a = &waits->arrivals.items[i - 1], *b = a + 1;
        int64_t bytes = a->thread->call.bytes, other_bytes = b->thread->call.bytes;
        if (!a->name || !a->comm || a->name != b->name || a->comm != b->comm || bytes < 0 ||
            other_bytes < 0 || bytes == other_bytes || diagnosis->verdict != VERDICT_UNKNOWN)
            continue;
        for (size_t k = 0; k < sizeof uniform / sizeof *uniform; k++)
            if (strcmp(a->name, uniform[k]) == 0) {
                fprintf(out,
                        "Rank %d is in %s with %" PRId64 " bytes, and rank %d with %" PRId64
                        ". Is one of the counts wrong?",
                        a->rank, a->name, bytes, b->rank, other_bytes);
                return;
            }
    }
}

/* Sends and receives in a cycle */

static void waits_for_itself(FILE *out, const struct diagnosis *diagnosis)
{
    const struct request *request = diagnosis->cycle.count == 1 ? awaited_at(diagnosis, 0) : NULL;
    if (!request || request->peer != diagnosis->cycle.items[0] || diagnosis->hints.count > 0)
        return;
    bool is_send = request->kind == MPID_REQUEST_SEND;
    fprintf(out, "Rank %d %s itself. Is the %s wrong?", request->peer,
            is_send ? "sends to" : "receives from", is_send ? "destination" : "source");
}

static bool all_wait_for(const struct diagnosis *diagnosis, enum mpid_request_kind kind)
{
    for (size_t i = 0; i < diagnosis->cycle.count; i++)
        if (!awaited_at(diagnosis, i) || awaited_at(diagnosis, i)->kind != kind)
            return false;
    return diagnosis->cycle.count > 0;
}

static void sends_rely_on_buffering(FILE *out, const struct diagnosis *diagnosis)
{
    if (diagnosis->hints.count > 0)
        return;
    for (size_t i = 0; i < diagnosis->cycle.count; i++) {
        const char *name = call_of(diagnosis, diagnosis->cycle.items[i])->name;
        bool is_standard = name && strcmp(name, "MPI_Send") == 0;
        if (!is_standard)
            continue;
        fprintf(out,
                "Rank %d is in MPI_Send before its peer has posted a receive. That relies on "
                "buffering, which MPI gives only to small messages. Post the receive first, or use "
                "MPI_Sendrecv.",
                diagnosis->cycle.items[i]);
        return;
    }
    if (all_wait_for(diagnosis, MPID_REQUEST_SEND))
        fputs("Each rank of the cycle waits for its send before it receives. That ends only if MPI "
              "buffers the message. Post the receives first, or use MPI_Sendrecv.",
              out);
}

static void all_receive_first(FILE *out, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->cycle.count; i++)
        if (!awaited_at(diagnosis, i) || awaited_at(diagnosis, i)->peer == MPID_UNKNOWN)
            return;
    if (diagnosis->hints.count == 0 && all_wait_for(diagnosis, MPID_REQUEST_RECEIVE))
        fputs("Each rank of the cycle waits for a message from the next. Should one of them send "
              "before it receives?",
              out);
}

/* Ranks that have left the others behind */

static void rank_is_finalizing(FILE *out, const struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->cycle.count; i++) {
        int rank = diagnosis->cycle.items[i], other = next_in_cycle(diagnosis, i);
        if (call_of(diagnosis, other)->kind != MPID_CALL_FINALIZE)
            continue;
        fprintf(out, "Rank %d has reached MPI_Finalize, but rank %d still waits %sin ", other, rank,
                is_known_to_wait_for(diagnosis, rank, other) ? "for it " : "");
        print_name_on_comm(out, call_of(diagnosis, rank));
        fprintf(out, ". Did rank %d skip a call, or leave a loop early?", other);
        return;
    }
}

static int find_waiter(const struct diagnosis *diagnosis, int awaited)
{
    const struct waits *waits = &diagnosis->waits;
    struct walk walk = {
        .most = SIZE_MAX, .self = -1, .with_uncertain = diagnosis->is_uncertain, .stamp = 1};
    walk.visits = checked(calloc(waits->graph.nodes.count, sizeof *walk.visits));
    int rank = -1;
    while (!walk.visits[awaited] && ++rank < waits->job->size)
        if (waits->states[rank] == RANK_IN_MPI)
            graph_walk(&waits->graph, rank, &walk);
    free(walk.visits);
    free(walk.ranks.items);
    return rank;
}

static void rank_is_away(FILE *out, const struct diagnosis *diagnosis)
{
    if (diagnosis->verdict != VERDICT_WAITING || diagnosis->aborting.count > 0)
        return;
    int away = diagnosis->holding_up.items[0], waiter = find_waiter(diagnosis, away);
    const struct thread *thread = leading_thread(diagnosis->waits.job->ranks[away]);
    enum rank_state state = diagnosis->waits.states[away];
    fprintf(out, "Rank %d %s in ", waiter, diagnosis->is_uncertain ? "may wait" : "waits");
    print_name_on_comm(out, call_of(diagnosis, waiter));
    fprintf(out, " for rank %d, which %s", away,
            state == RANK_GONE      ? "has ended"
            : state == RANK_STOPPED ? "is stopped by a signal"
            : state == RANK_OUTSIDE ? "is outside MPI"
                                    : "waits too, unless a thread that it has at work calls MPI");
    if (state == RANK_OUTSIDE && thread && site_of(thread).frame) {
        fputs(": ", out);
        print_site(out, site_of(thread));
    }
    fputc('.', out);
}

void find_hints(struct diagnosis *diagnosis)
{
    /* The later ones are more general, and some of them keep quiet after a more telling one. */
    static hint *const hints[] = {
        near_match,         waits_for_itself, collectives_disagree,    sizes_disagree,
        rank_is_finalizing, rank_is_away,     sends_rely_on_buffering, collective_is_skipped,
        all_receive_first};
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        struct string_stream stream;
        hints[i](string_stream_open(&stream), diagnosis);
        char *sentence = string_stream_close(&stream);
        if (sentence[0])
            APPEND(&diagnosis->hints, sentence);
        else
            free(sentence);
    }
}
