#include "print_requests.h"

#include "answers/order.h"
#include "answers/rank_list.h"
#include "print_call.h"

struct entry {
    const struct request *request;
    bool is_message;
    int rank;
    /* How many like it the rank has. */
    size_t count;
};

typedef ARRAY_OF(struct entry) entry_array;

static int compare_requests(const struct entry *first, const struct entry *second)
{
    const unsigned shown = MPID_REQUEST_INFO_INTERNAL | MPID_REQUEST_INFO_MATCHED;
    const struct request *a = first->request, *b = second->request;
    ORDER_BY(COMPARE(first->is_message, second->is_message));
    ORDER_BY(COMPARE(b->kind, a->kind));
    ORDER_BY(COMPARE(a->flags & shown, b->flags & shown));
    ORDER_BY(COMPARE(a->peer, b->peer));
    if (!(a->flags & MPID_REQUEST_INFO_INTERNAL))
        ORDER_BY(COMPARE(a->tag, b->tag));
    ORDER_BY(compare_views(a->view, b->view));
    return COMPARE(a->bytes, b->bytes);
}

static int by_request(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    ORDER_BY(compare_requests(a, b));
    ORDER_BY(COMPARE(a->count, b->count));
    return COMPARE(a->rank, b->rank);
}

static void add_entries(entry_array *entries, const struct rank *rank, bool are_messages,
                        bool internal)
{
    const request_array *list = are_messages ? &rank->messages : &rank->requests;
    for (size_t i = 0; i < list->count; i++)
        if (internal || !(list->items[i].flags & MPID_REQUEST_INFO_INTERNAL))
            APPEND(entries, (struct entry){&list->items[i], are_messages, rank->rank, 1});
}

static void count_like_ones(entry_array *entries)
{
    size_t kept = 0;
    SORT(entries, by_request);
    for (size_t i = 0; i < entries->count; i++) {
        struct entry *last = kept > 0 ? &entries->items[kept - 1] : NULL;
        if (last && last->rank == entries->items[i].rank &&
            compare_requests(last, &entries->items[i]) == 0)
            last->count++;
        else
            entries->items[kept++] = entries->items[i];
    }
    entries->count = kept;
}

struct line {
    const struct entry *entry;
    rank_array ranks;
};

static int by_ranks(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    ORDER_BY(COMPARE(b->ranks.count, a->ranks.count));
    for (size_t i = 0; i < a->ranks.count; i++)
        ORDER_BY(COMPARE(a->ranks.items[i], b->ranks.items[i]));
    return by_request(a->entry, b->entry);
}

static void print_line(FILE *out, const struct line *line, bool with_ranks)
{
    if (with_ranks) {
        print_rank_phrase(out, &line->ranks);
        fputs(": ", out);
    }
    if (line->entry->count > 1)
        fprintf(out, "%zu × ", line->entry->count);
    print_request(out, line->entry->request, line->entry->is_message);
    fputc('\n', out);
}

static void print_json_line(FILE *out, const struct line *line, bool is_first)
{
    const struct request *request = line->entry->request;
    bool is_internal = request->flags & MPID_REQUEST_INFO_INTERNAL;
    fputs(is_first ? "\n  {\"ranks\": " : ",\n  {\"ranks\": ", out);
    print_json_ints(out, line->ranks.items, (int)line->ranks.count);
    print_json_number(out, "count", (int64_t)line->entry->count);
    print_json_text(out, "kind",
                    line->entry->is_message ? "unexpected" : request_kind_names[request->kind]);
    print_json_number(out, "peer", request->peer);
    print_json_number(out, "tag", is_internal ? MPID_UNKNOWN : request->tag);
    print_json_view(out, request->view);
    print_json_number(out, "bytes", request->bytes);
    print_json_flag(out, "in_flight", request->flags & MPID_REQUEST_INFO_MATCHED);
    print_json_flag(out, "internal", is_internal);
    fputc('}', out);
}

size_t print_requests(FILE *out, struct rank *const ranks[], int count,
                      struct request_listing listing)
{
    entry_array entries = {0};
    ARRAY_OF(struct line) lines = {0};
    for (int i = 0; i < count; i++)
        for (int are_messages = 0; ranks[i] && are_messages < 2; are_messages++)
            add_entries(&entries, ranks[i], are_messages, listing.internal);
    count_like_ones(&entries);
    SORT(&entries, by_request);
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        if (i == 0 || entry[-1].count != entry->count || compare_requests(entry - 1, entry) != 0)
            APPEND(&lines, (struct line){.entry = entry});
        APPEND(&lines.items[lines.count - 1].ranks, entry->rank);
    }
    SORT(&lines, by_ranks);
    fputs(listing.json ? "{\"format\": 1, \"requests\": [" : "", out);
    for (size_t i = 0; i < lines.count; i++) {
        if (listing.json)
            print_json_line(out, &lines.items[i], i == 0);
        else
            print_line(out, &lines.items[i], listing.with_ranks);
        free(lines.items[i].ranks.items);
    }
    fputs(listing.json ? "]}\n" : "", out);
    free(lines.items);
    free(entries.items);
    return lines.count;
}
