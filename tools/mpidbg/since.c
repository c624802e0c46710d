#include "since.h"

#include "answers/escape.h"
#include "answers/print_answer.h"
#include "answers/string_stream.h"
#include "json_file.h"

static bool is_listing(const json_t *value)
{
    const json_t *first = json_array_get(value, 0);
    return json_is_array(value) &&
           (!first || json_object_get(first, "handle") || json_object_get(first, "answer"));
}

/* A listing of several targets has the handles of only one in each group. */
static const json_t *listing_of_rank(const json_t *document, int rank, bool *has_handles)
{
    *has_handles = !json_object_get(json_array_get(document, 0), "answer");
    for (size_t i = 0; !*has_handles && i < json_array_size(document); i++) {
        const json_t *group = json_array_get(document, i), *ranks = json_object_get(group, "ranks");
        for (size_t k = 0; k < json_array_size(ranks); k++)
            if (json_number_value(json_array_get(ranks, k)) == rank)
                return json_object_get(group, "answer");
    }
    return *has_handles ? document : NULL;
}

/* Returns, for free(), what tells an entry from a later one that got its handle. */
static char *key_of(const json_t *entry, bool with_handle)
{
    static const char *const keys[] = {"handle", "name",   "combiner", "size",
                                       "lb",     "extent", "rank"};
    struct string_stream key;
    string_stream_open(&key);
    for (size_t i = with_handle ? 0 : 1; i < sizeof keys / sizeof *keys; i++) {
        const json_t *value = json_object_get(entry, keys[i]);
        print_json_string(key.out, json_string_value(value));
        fprintf(key.out, "%.0f ", json_number_value(value));
    }
    return string_stream_close(&key);
}

/* Adds `change` to the count of entries like this one, and returns the count from before. */
static json_int_t count_entry(json_t *counts, const json_t *entry, bool with_handle, int change)
{
    char *key = key_of(entry, with_handle);
    json_int_t count = json_integer_value(json_object_get(counts, key));
    json_object_set_new(counts, key, json_integer(count + change));
    free(key);
    return count;
}

static bool is_listed(json_t *counts, const struct answer *answer, size_t index, bool with_handle)
{
    struct string_stream text;
    print_json_entry(string_stream_open(&text), answer, index);
    json_t *entry = json_loads(string_stream_close(&text), 0, NULL);
    bool was_there = count_entry(counts, entry, with_handle, -1) > 0;
    json_decref(entry);
    free(text.text);
    return was_there;
}

static void drop_entries(struct answer *answer, const json_t *listing, bool with_handles)
{
    json_t *counts = checked(json_object());
    size_t kept_types = 0, kept_comms = 0, count = entry_count(answer);
    for (size_t i = 0; i < json_array_size(listing); i++)
        count_entry(counts, json_array_get(listing, i), with_handles, 1);
    for (size_t i = 0; i < count; i++) {
        bool is_kept = !is_listed(counts, answer, i, with_handles);
        if (answer->types.count > 0 && is_kept)
            answer->types.items[kept_types++] = answer->types.items[i];
        else if (is_kept)
            answer->comms.items[kept_comms++] = answer->comms.items[i];
        else if (answer->types.count == 0)
            comm_copy_free(&answer->comms.items[i]);
    }
    answer->types.count = kept_types;
    answer->comms.count = kept_comms;
    json_decref(counts);
}

void drop_listed(struct answer *answer, const char *path, int rank)
{
    char file_problem[JSON_PROBLEM_SIZE];
    bool has_handles;
    json_t *document = json_file_read(path, is_listing, "a listing", file_problem);
    const json_t *listing = listing_of_rank(document, rank, &has_handles);
    const json_t *first = json_array_get(listing, 0);
    const char *problem = !document                 ? file_problem
                          : !json_is_array(listing) ? "it has no listing of this rank"
                                                    : NULL;
    if (!problem && entry_count(answer) > 0 &&
        json_object_get(first, answer->types.count > 0 ? "rank" : "combiner"))
        problem = answer->types.count > 0 ? "it lists communicators" : "it lists types";
    if (problem) {
        fputs("can't compare with ", answer->notes);
        print_for_terminal(answer->notes, path);
        fputs(": ", answer->notes);
        print_for_terminal(answer->notes, problem);
        fputc('\n', answer->notes);
        answer->has_failed = true;
        answer->is_given = false;
    } else {
        drop_entries(answer, listing, has_handles);
    }
    json_decref(document);
}
