#include "rows.h"

#include "answers/escape.h"
#include "answers/order.h"
#include "answers/string_stream.h"
#include "state/frames.h"
#include "state/print_call.h"

/* So many rows may differ only in their peers, tags or roots, even where rows are scarce. */
enum { FEW_VARIANTS = 3 };

/* A thread in MPI, or a rank that has none. */
struct entry {
    int rank;
    enum rank_state state;
    const struct thread *thread;
    struct call call;
    struct site site;
    /* The requests that its call is shown with, and how many it waits for in all. */
    const struct request *requests[2];
    size_t pending;
};

/* Entries that make one row. */
struct span {
    const struct entry *entries;
    size_t count;
    int first_rank;
    bool is_key;
};

typedef ARRAY_OF(struct entry) entry_array;
typedef ARRAY_OF(struct span) span_array;

static struct entry entry_of(const struct waits *waits, int rank, const struct thread *thread)
{
    static const struct thread none = {0};
    struct entry entry = {
        .rank = rank, .state = waits->states[rank], .thread = thread ? thread : &none};
    entry.call = call_or_poll(waits->job->ranks[rank], entry.thread);
    const struct call *call = &entry.call;
    const request_array *requests =
        call->name ? &call->requests : &waits->job->ranks[rank]->requests;
    bool is_sendrecv = call->kind == MPID_CALL_SENDRECV;
    entry.site = site_of(entry.thread);
    entry.requests[0] = is_sendrecv ? &call->requests.items[0] : leading_request(call);
    entry.requests[1] = is_sendrecv ? &call->requests.items[1] : NULL;
    for (size_t i = 0; i < requests->count; i++)
        entry.pending += call->name ? !(requests->items[i].flags & MPID_REQUEST_INFO_COMPLETE)
                                    : is_pending(&requests->items[i], MPID_REQUEST_RECEIVE);
    return entry;
}

static const struct comm_view *view_of(const struct entry *entry)
{
    return entry->requests[0] ? entry->requests[0]->view : entry->call.view;
}

static int compare_places(const struct entry *a, const struct entry *b)
{
    ORDER_BY(COMPARE(a->state, b->state));
    ORDER_BY(compare_texts(a->call.name, b->call.name));
    ORDER_BY(COMPARE(a->call.kind, b->call.kind));
    ORDER_BY(compare_texts(a->thread->polls_with, b->thread->polls_with));
    ORDER_BY(compare_frames(a->site.frame, b->site.frame));
    ORDER_BY(compare_texts(a->site.through, b->site.through));
    ORDER_BY(COMPARE(a->call.is_working, b->call.is_working));
    ORDER_BY(COMPARE(a->pending, b->pending));
    ORDER_BY(COMPARE(a->requests[0] ? (int)a->requests[0]->kind : -1,
                     b->requests[0] ? (int)b->requests[0]->kind : -1));
    return compare_views(view_of(a), view_of(b));
}

static int compare_arguments(const struct entry *a, const struct entry *b)
{
    ORDER_BY(compare_places(a, b));
    for (int i = 0; i < 2 && a->requests[i]; i++) {
        ORDER_BY(COMPARE(a->requests[i]->peer, b->requests[i]->peer));
        ORDER_BY(COMPARE(a->requests[i]->tag, b->requests[i]->tag));
    }
    return COMPARE(a->call.root, b->call.root);
}

static int by_arguments(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    ORDER_BY(compare_arguments(a, b));
    return COMPARE(a->rank, b->rank);
}

static entry_array list_entries(const struct waits *waits)
{
    entry_array entries = {0};
    for (int number = 0; number < waits->job->size; number++) {
        const struct rank *rank = waits->job->ranks[number];
        if (waits->states[number] == RANK_NOT_READ)
            continue;
        const struct thread *leading = leading_thread(rank);
        APPEND(&entries, entry_of(waits, number, leading));
        for (size_t i = 0; i < rank->threads.count; i++)
            if (&rank->threads.items[i] != leading && is_in_mpi(&rank->threads.items[i]))
                APPEND(&entries, entry_of(waits, number, &rank->threads.items[i]));
    }
    SORT(&entries, by_arguments);
    return entries;
}

static span_array split(const struct entry entries[], size_t count,
                        int (*compare)(const struct entry *, const struct entry *))
{
    span_array spans = {0};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare(&entries[i - 1], &entries[i]) != 0)
            APPEND(&spans, (struct span){.entries = &entries[i], .first_rank = entries[i].rank});
        struct span *span = &spans.items[spans.count - 1];
        span->count++;
        span->first_rank = entries[i].rank < span->first_rank ? entries[i].rank : span->first_rank;
    }
    return spans;
}

/* Ranks with different arguments share a row only if there would else be too many. */
static span_array choose_spans(const entry_array *entries, size_t most)
{
    span_array spans = split(entries->items, entries->count, compare_arguments);
    if (spans.count <= most)
        return spans;
    span_array places = split(entries->items, entries->count, compare_places);
    spans.count = 0;
    for (size_t i = 0; i < places.count; i++) {
        const struct span *place = &places.items[i];
        span_array variants = split(place->entries, place->count, compare_arguments);
        for (size_t k = 0; k < variants.count && variants.count <= FEW_VARIANTS; k++)
            APPEND(&spans, variants.items[k]);
        if (variants.count > FEW_VARIANTS)
            APPEND(&spans, *place);
        free(variants.items);
    }
    free(places.items);
    return spans;
}

static int by_first_rank(const void *first, const void *second)
{
    const struct span *a = first, *b = second;
    ORDER_BY(COMPARE(a->first_rank, b->first_rank));
    return compare_addresses(a->entries, b->entries);
}

static int by_importance(const void *first, const void *second)
{
    ORDER_BY(COMPARE(((const struct span *)second)->is_key, ((const struct span *)first)->is_key));
    return by_first_rank(first, second);
}

static void mark_key_spans(const struct diagnosis *diagnosis, span_array *spans)
{
    const rank_array *key = diagnosis->cycle.count > 0 ? &diagnosis->cycle : &diagnosis->holding_up;
    struct rank_set set = rank_set_of(key->items, (int)key->count);
    for (size_t i = 0; i < spans->count; i++)
        for (size_t k = 0; k < spans->items[i].count; k++)
            spans->items[i].is_key |= rank_set_has(&set, spans->items[i].entries[k].rank);
    rank_set_free(&set);
}

static void merge_value(int *merged, int value)
{
    *merged = *merged == value ? value : VARIOUS;
}

/* Prints the first entry's call, with the values in which the others differ left open. */
static void print_merged_call(FILE *out, const struct span *span)
{
    const struct entry *first = span->entries;
    struct call call = first->call;
    call.requests = (request_array){0};
    for (size_t i = 0; i < first->call.requests.count; i++)
        APPEND(&call.requests, first->call.requests.items[i]);
    for (const struct entry *entry = first; entry < first + span->count; entry++) {
        merge_value(&call.root, entry->call.root);
        for (int i = 0; i < 2 && first->requests[i] && call.requests.items; i++) {
            struct request *merged =
                &call.requests.items[first->requests[i] - first->call.requests.items];
            merge_value(&merged->peer, entry->requests[i]->peer);
            merge_value(&merged->tag, entry->requests[i]->tag);
        }
    }
    print_call(out, &call);
    free(call.requests.items);
}

static void print_call_cell(FILE *out, const struct span *span)
{
    if (span->entries->call.name) {
        fputs(span->entries->thread->call.name ? "" : "between calls of ", out);
        print_merged_call(out, span);
    } else {
        fputs(span->entries->state == RANK_GONE ? "ended" : "outside MPI", out);
    }
}

static void print_waits_cell(FILE *out, const struct span *span, const struct row *row)
{
    const struct entry *entry = span->entries;
    const struct call *call = &entry->call;
    const struct request *request = leading_request(call);
    bool is_one = row->ranks.count == 1;
    if (entry->state == RANK_STOPPED) {
        fputs("stopped by a signal", out);
    } else if (entry->state == RANK_ABORTING) {
        fputs("aborting", out);
    } else if (entry->state == RANK_PROGRESSING) {
        fputs("progressing", out);
    } else if (call->is_working) {
        fputs("at work in a callback or an error handler, or on a file", out);
    } else if (row->is_uncertain) {
        fputs("may wait for ", out);
        print_rank_phrase(out, &row->waits_for);
    } else if (row->waits_for.count > 0) {
        bool needs_one = entry->pending > 1
                             ? call->waits_for_any || call->is_poll
                             : request && (request->peer < 0 || (call->is_poll && is_one));
        fputs(is_one ? "waits for " : "wait for ", out);
        fputs(needs_one && row->waits_for.count > 1 ? "one of " : "", out);
        print_rank_phrase(out, &row->waits_for);
    } else if (!call->name && entry->pending > 0) {
        fprintf(out, "%zu receive%s pending", entry->pending, entry->pending == 1 ? "" : "s");
    }
}

static rank_array awaited_by(const struct waits *waits, const struct span *span, struct walk walk)
{
    walk.self = span->count == 1 ? span->first_rank : -1;
    for (const struct entry *entry = span->entries; entry < span->entries + span->count; entry++)
        if (entry->state == RANK_IN_MPI)
            graph_walk(&waits->graph, thread_node(waits, entry->rank, entry->thread), &walk);
    rank_array_sort(&walk.ranks);
    return walk.ranks;
}

static struct row row_of(const struct diagnosis *diagnosis, const struct span *span,
                         struct walk *walk)
{
    struct row row = {0};
    for (const struct entry *entry = span->entries; entry < span->entries + span->count; entry++) {
        APPEND(&row.ranks, entry->rank);
        row.is_stuck |= diagnosis->stuck[entry->rank];
    }
    rank_array_sort(&row.ranks);
    for (int pass = 0; pass < 2 && row.waits_for.count == 0; pass++) {
        walk->stamp++;
        walk->with_uncertain = pass == 1;
        row.waits_for = awaited_by(&diagnosis->waits, span, *walk);
    }
    row.is_uncertain = walk->with_uncertain && row.waits_for.count > 0;
    struct string_stream cells[COLUMN_COUNT];
    print_rank_phrase(string_stream_open(&cells[COLUMN_RANKS]), &row.ranks);
    print_call_cell(string_stream_open(&cells[COLUMN_CALL]), span);
    print_site(string_stream_open(&cells[COLUMN_SITE]), span->entries->site);
    print_waits_cell(string_stream_open(&cells[COLUMN_WAITS]), span, &row);
    for (int i = 0; i < COLUMN_COUNT; i++)
        row.cells[i] = string_stream_close(&cells[i]);
    return row;
}

struct rows rows_of(const struct diagnosis *diagnosis, size_t most)
{
    struct rows rows = {0};
    entry_array entries = list_entries(&diagnosis->waits);
    span_array spans = choose_spans(&entries, most);
    mark_key_spans(diagnosis, &spans);
    SORT(&spans, by_importance);
    for (; spans.count > most; spans.count--)
        for (size_t i = 0; i < spans.items[spans.count - 1].count; i++)
            APPEND(&rows.left_out, spans.items[spans.count - 1].entries[i].rank);
    rank_array_sort(&rows.left_out);
    SORT(&spans, by_first_rank);
    struct walk walk = {.most = SIZE_MAX};
    walk.visits = checked(calloc(diagnosis->waits.graph.nodes.count + 1, sizeof *walk.visits));
    for (size_t i = 0; i < spans.count; i++)
        APPEND(&rows.shown, row_of(diagnosis, &spans.items[i], &walk));
    free(walk.visits);
    free(spans.items);
    free(entries.items);
    return rows;
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < rows->shown.count; i++) {
        struct row *row = &rows->shown.items[i];
        for (int column = 0; column < COLUMN_COUNT; column++)
            free(row->cells[column]);
        free(row->ranks.items);
        free(row->waits_for.items);
    }
    free(rows->shown.items);
    free(rows->left_out.items);
}
