#include "print_why.h"

#include "answers/escape.h"
#include "answers/rank_list.h"
#include "answers/string_stream.h"
#include "state/frames.h"
#include "state/print_call.h"

/* Whole lists would be of ranks squared, where half a job waits for the other half. */
enum { MAX_WAITS_LISTED = 64 };

static void print_rank_array(FILE *out, const char *key, const rank_array *ranks)
{
    fprintf(out, ", \"%s\": ", key);
    print_json_ints(out, ranks->items, (int)ranks->count);
}

/* Returns how many it printed. Uncertain waits have a key only if there are any. */
static size_t print_waits_for(FILE *out, const struct waits *waits, int rank, bool with_uncertain)
{
    struct walk walk = {
        .most = MAX_WAITS_LISTED + 1, .self = rank, .with_uncertain = with_uncertain};
    if (waits->states[rank] == RANK_IN_MPI)
        graph_walk(&waits->graph, rank, &walk);
    bool is_cut = walk.ranks.count > MAX_WAITS_LISTED;
    walk.ranks.count -= is_cut;
    rank_array_sort(&walk.ranks);
    if (!with_uncertain || walk.ranks.count > 0)
        print_rank_array(out, with_uncertain ? "may_wait_for" : "waits_for", &walk.ranks);
    fputs(is_cut ? ", \"waits_for_more\": true" : "", out);
    free(walk.ranks.items);
    return walk.ranks.count;
}

static void print_rank(FILE *out, const struct waits *waits, int number)
{
    static const char *const states[] = {
        [RANK_NOT_READ] = "not_read",       [RANK_GONE] = "gone",
        [RANK_STOPPED] = "stopped",         [RANK_OUTSIDE] = "outside",
        [RANK_PROGRESSING] = "progressing", [RANK_IN_MPI] = "in_mpi",
        [RANK_ABORTING] = "aborting"};
    static const struct thread none = {0};
    const struct rank *rank = waits->job->ranks[number];
    const struct thread *thread = rank && rank->threads.count > 0 ? leading_thread(rank) : &none;
    struct call call = call_or_poll(rank, thread);
    const struct request *request = leading_request(&call);
    struct site site = site_of(thread);
    fprintf(out, "{\"rank\": %d", number);
    print_json_text(out, "state", states[waits->states[number]]);
    print_json_text(out, "call", thread->call.name);
    fputs(", ", out);
    print_json_place(out, site.frame);
    print_json_number(out, "peer", request && request->peer >= -1 ? request->peer : MPID_UNKNOWN);
    print_json_number(out, "tag", request ? request->tag : MPID_UNKNOWN);
    print_json_view(out, request ? request->view : thread->call.view);
    if (print_waits_for(out, waits, number, false) == 0)
        print_waits_for(out, waits, number, true);
    if (thread->call.name && thread->call.root >= 0)
        print_json_number(out, "root", thread->call.root);
    if (site.through)
        print_json_text(out, "through", site.through);
    if (rank && rank->pid > 0) {
        print_json_text(out, "host", rank->host);
        print_json_number(out, "pid", rank->pid);
    }
    if (rank && rank->error)
        print_json_text(out, "error", rank->error);
    fputc('}', out);
}

static void print_unmatched(FILE *out, const struct endpoint *message)
{
    fprintf(out, "{\"destination\": %d", message->receiver);
    print_json_number(out, "source", message->sender);
    print_json_number(out, "tag", message->request->tag);
    print_json_number(out, "bytes", message->request->bytes);
    print_json_view(out, message->request->view);
    fputc('}', out);
}

static void print_verdict(FILE *out, const struct diagnosis *diagnosis)
{
    static const char *const verdicts[] = {[VERDICT_UNKNOWN] = "unknown",
                                           [VERDICT_PROGRESSING] = "progressing",
                                           [VERDICT_WAITING] = "waiting",
                                           [VERDICT_PROBABLE_DEADLOCK] = "probable_deadlock",
                                           [VERDICT_DEADLOCK] = "deadlock"};
    struct string_stream stream;
    print_summary(string_stream_open(&stream), diagnosis);
    char *summary = string_stream_close(&stream);
    print_json_text(out, "verdict", verdicts[diagnosis->verdict]);
    print_json_text(out, "summary", summary);
    free(summary);
    const char *reasons[MAX_REASONS];
    list_reasons(diagnosis, reasons);
    fputs(", \"doubts\": [", out);
    for (size_t i = 0; reasons[i]; i++) {
        fputs(i > 0 ? ", " : "", out);
        print_json_string(out, reasons[i]);
    }
    fputc(']', out);
}

void print_why_json(FILE *out, const struct diagnosis *diagnosis)
{
    fputs("{\"format\": 1", out);
    print_verdict(out, diagnosis);
    if (diagnosis->cycle.count > 0)
        print_rank_array(out, "cycle", &diagnosis->cycle);
    else
        fputs(", \"cycle\": null", out);
    print_rank_array(out, "holding_up", &diagnosis->holding_up);
    print_rank_array(out, "not_read", &diagnosis->not_read);
    fputs(",\n \"ranks\": [", out);
    for (int i = 0; i < diagnosis->waits.job->size; i++) {
        fputs(i > 0 ? ",\n  " : "\n  ", out);
        print_rank(out, &diagnosis->waits, i);
    }
    fputs("],\n \"unmatched\": [", out);
    for (size_t i = 0; i < diagnosis->unmatched.count; i++) {
        fputs(i > 0 ? ",\n  " : "\n  ", out);
        print_unmatched(out, &diagnosis->unmatched.items[i]);
    }
    fputs("],\n \"hints\": [", out);
    for (size_t i = 0; i < diagnosis->hints.count; i++) {
        fputs(i > 0 ? ",\n  " : "\n  ", out);
        print_json_string(out, diagnosis->hints.items[i]);
    }
    fputs("]}\n", out);
}
