#include "rank_groups.h"

#include "answers/escape.h"
#include "answers/order.h"
#include "answers/print_answer.h"
#include "answers/print_type.h"
#include "answers/rank_list.h"
#include "answers/string_stream.h"

#include <inttypes.h>
#include <limits.h>
#include <search.h>

struct member {
    const char *target;
    int rank;
    /* Its handle of the group's entry. */
    mpid_address_t handle;
};

/* The ranks that agree: on one entry in text, and on the whole answer in JSON. */
struct group {
    /* For each entry, the first one read that was like it, sorted by address. */
    ARRAY_OF(const void *) entries;
    /* Like entries in one answer make a group each, numbered from 0. A summary counts them. */
    size_t repeat;
    /* In the group numbered 0: the latest answer that had the entry, and how often so far. */
    size_t latest_answer, repeats;

    /* What is shown for the group: the first answer that had it, and the entry there. */
    const struct answer *answer;
    size_t index;
    size_t position;
    /* For a listing of types: its line, and whether a different type has the same. */
    char *line;
    bool is_ambiguous;
    ARRAY_OF(struct member) members;
};

struct rank_groups {
    const struct question *question;
    /* Search trees, of the distinct types with their parts, communicators, and groups. */
    void *types, *comms, *by_entries;
    ARRAY_OF(struct group *) groups;
    ARRAY_OF(struct member) members;
    /* The answers that those trees point into. */
    ARRAY_OF(struct answer *) answers;
};

struct rank_groups *rank_groups_new(const struct question *question)
{
    struct rank_groups *groups = checked(calloc(1, sizeof *groups));
    groups->question = question;
    return groups;
}

static int by_address(const void *first, const void *second)
{
    return compare_addresses(*(const void *const *)first, *(const void *const *)second);
}

static int by_entries(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    ORDER_BY(COMPARE(a->entries.count, b->entries.count));
    for (size_t i = 0; i < a->entries.count; i++)
        ORDER_BY(compare_addresses(a->entries.items[i], b->entries.items[i]));
    return COMPARE(a->repeat, b->repeat);
}

static const void *first_like(struct rank_groups *groups, const struct answer *answer, size_t index)
{
    if (answer->types.count > 0)
        return answer->types.items[index]->first_like;
    const struct question *question = groups->question;
    return *(void **)checked(tsearch(&answer->comms.items[index], &groups->comms,
                                     question->summary ? comm_copy_order_by_shape
                                     : question->json  ? comm_copy_order_with_rank
                                                       : comm_copy_order));
}

/* The group of `count` entries from `index` on. It is made if there is none. */
static struct group *group_of(struct rank_groups *groups, const struct answer *answer, size_t index,
                              size_t count, size_t repeat)
{
    struct group *group = checked(calloc(1, sizeof *group));
    *group = (struct group){
        .repeat = repeat, .answer = answer, .index = index, .position = groups->groups.count};
    for (size_t i = index; i < index + count; i++)
        APPEND(&group->entries, first_like(groups, answer, i));
    SORT(&group->entries, by_address);
    struct group *found = *(void **)checked(tsearch(group, &groups->by_entries, by_entries));
    if (found == group) {
        APPEND(&groups->groups, group);
        return group;
    }
    free(group->entries.items);
    free(group);
    return found;
}

static void join(struct group *group, struct member member, const struct answer *answer,
                 size_t index)
{
    member.handle = answer->types.count > 0 ? answer->types.items[index]->handle
                                            : answer->comms.items[index].handle;
    APPEND(&group->members, member);
}

/* In a summary, the groups numbered 0 only count, and get no members. */
static void join_for_each_entry(struct rank_groups *groups, const struct answer *answer,
                                struct member member)
{
    for (size_t i = 0; i < entry_count(answer); i++) {
        struct group *first = group_of(groups, answer, i, 1, 0);
        first->repeats = first->latest_answer == groups->members.count ? first->repeats + 1 : 0;
        first->latest_answer = groups->members.count;
        if (!groups->question->summary)
            join(group_of(groups, answer, i, 1, first->repeats), member, answer, i);
    }
    for (size_t i = 0; i < entry_count(answer) && groups->question->summary; i++) {
        struct group *first = group_of(groups, answer, i, 1, 0);
        if (first->latest_answer != 0)
            join(group_of(groups, answer, i, 1, first->repeats + 1), member, answer, i);
        first->latest_answer = 0;
    }
}

static void free_answer(struct answer *answer)
{
    answer_free(answer);
    free(answer);
}

void rank_groups_add(struct rank_groups *groups, const char *target, int rank,
                     struct answer *answer)
{
    struct member member = {target, rank, 0};
    size_t known_groups = groups->groups.count;
    bool is_whole = groups->question->json && !groups->question->summary;
    if (answer->is_given && (is_whole || entry_count(answer) > 0)) {
        APPEND(&groups->members, member);
        type_graph_find_likes(&answer->graph, &groups->types);
        if (is_whole) {
            struct group *group = group_of(groups, answer, 0, entry_count(answer), 0);
            APPEND(&group->members, member);
        } else {
            join_for_each_entry(groups, answer, member);
        }
    }
    /* An answer with a new type, part or communicator has made a new group too. */
    if (groups->groups.count > known_groups)
        APPEND(&groups->answers, answer);
    else
        free_answer(answer);
}

static int by_rank(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strverscmp(a->target, b->target);
}

static int compare_members(const struct group *a, const struct group *b)
{
    ORDER_BY(COMPARE(b->members.count, a->members.count));
    for (size_t i = 0; i < a->members.count; i++)
        ORDER_BY(by_rank(&a->members.items[i], &b->members.items[i]));
    return 0;
}

static int by_members(const void *first, const void *second)
{
    const struct group *a = *(struct group *const *)first, *b = *(struct group *const *)second;
    ORDER_BY(compare_members(a, b));
    return COMPARE(a->position, b->position);
}

/* Ranks don't tell targets apart if one is unknown, or they are from two jobs or two moments. */
static bool ranks_tell_apart(struct rank_groups *groups)
{
    SORT(&groups->members, by_rank);
    for (size_t i = 0; i < groups->members.count; i++)
        if (groups->members.items[i].rank <= (i > 0 ? groups->members.items[i - 1].rank : -1))
            return false;
    return true;
}

/* The result is for free(). */
static int *ranks_of(const struct group *group)
{
    int *ranks = checked(calloc(group->members.count, sizeof *ranks));
    for (size_t i = 0; i < group->members.count; i++)
        ranks[i] = group->members.items[i].rank;
    return ranks;
}

static void print_label(FILE *out, const struct group *group, bool by_rank_alone)
{
    int *ranks = ranks_of(group);
    fputs(group->members.count == 1 ? "rank " : "ranks ", out);
    if (by_rank_alone)
        print_ranks(out, ranks, (int)group->members.count, INT_MAX);
    for (size_t i = 0; !by_rank_alone && i < group->members.count; i++) {
        fputs(i > 0 ? ", " : "", out);
        print_ranks(out, &ranks[i], 1, 1);
        fputs(" (", out);
        print_for_terminal(out, group->members.items[i].target);
        fputc(')', out);
    }
    fputs(":\n", out);
    free(ranks);
}

static int by_line(const void *first, const void *second)
{
    return strcmp((*(struct group *const *)first)->line, (*(struct group *const *)second)->line);
}

/* Marks the types whose line doesn't show how they differ from another. It reorders the groups. */
static void find_ambiguous_types(struct rank_groups *groups)
{
    struct group **all = groups->groups.items;
    for (size_t i = 0; i < groups->groups.count; i++) {
        struct string_stream line;
        print_heading(string_stream_open(&line), all[i]->answer->types.items[all[i]->index]);
        all[i]->line = string_stream_close(&line);
    }
    SORT(&groups->groups, by_line);
    for (size_t start = 0, end; start < groups->groups.count; start = end) {
        bool differ = false;
        for (end = start; end < groups->groups.count && by_line(&all[start], &all[end]) == 0; end++)
            differ |= all[end]->entries.items[0] != all[start]->entries.items[0];
        for (size_t i = start; i < end; i++)
            all[i]->is_ambiguous = differ;
    }
}

/* An entry that no name identifies gets a handle, by which to ask about it. */
static void print_handle(FILE *out, const struct group *group)
{
    const struct answer *answer = group->answer;
    const struct comm_copy *comm =
        answer->comms.count > 0 ? &answer->comms.items[group->index] : NULL;
    const char *name = comm ? comm->name : answer->types.items[group->index]->name;
    const struct member *first = group->members.items;
    if (!group->is_ambiguous && name && name[0])
        return;
    fprintf(out, "%#" PRIx64, first->handle);
    for (size_t i = 1; i < group->members.count; i++)
        if (first[i].handle != first->handle) {
            fprintf(out, " on rank %d", first->rank);
            break;
        }
    fputs("  ", out);
}

static void print_group(FILE *out, const struct question *question, const struct group *group)
{
    if (question->summary && group->repeat > 1)
        fprintf(out, "%zu × ", group->repeat);
    else if (question->topic == TOPIC_TYPES || question->topic == TOPIC_COMMS)
        print_handle(out, group);
    if (group->is_ambiguous)
        print_tree(out, group->answer->types.items[group->index]);
    else
        print_entry(out, question, group->answer, group->index);
}

static void print_text(struct rank_groups *groups, FILE *out)
{
    bool by_rank_alone = ranks_tell_apart(groups);
    for (size_t i = 0; i < groups->groups.count; i++) {
        const struct group *group = groups->groups.items[i];
        if (group->members.count == 0)
            break;
        if (groups->question->is_for_all &&
            (i == 0 || compare_members(groups->groups.items[i - 1], group) != 0)) {
            fputs(i > 0 ? "\n" : "", out);
            print_label(out, group, by_rank_alone);
        }
        print_group(out, groups->question, group);
    }
}

static void print_json_group(FILE *out, const struct question *question, const struct group *group)
{
    int *ranks = ranks_of(group);
    fputs("\n{\"ranks\": ", out);
    print_json_ints(out, ranks, (int)group->members.count);
    fputs(", \"targets\": [", out);
    for (size_t i = 0; i < group->members.count; i++) {
        fputs(i > 0 ? ", " : "", out);
        print_json_string(out, group->members.items[i].target);
    }
    if (question->summary) {
        fprintf(out, "], \"count\": %zu, \"answer\": ", group->repeat);
        print_json_entry(out, group->answer, group->index);
    } else {
        fputs("], \"answer\": ", out);
        print_answer(out, question, group->answer);
    }
    fputc('}', out);
    free(ranks);
}

void rank_groups_print(struct rank_groups *groups, FILE *out)
{
    if (groups->groups.count == 0) {
        fputs(groups->question->json && groups->question->summary ? "[]\n" : "", out);
        return;
    }
    if (groups->question->topic == TOPIC_TYPES && !groups->question->json)
        find_ambiguous_types(groups);
    for (size_t i = 0; i < groups->groups.count; i++)
        SORT(&groups->groups.items[i]->members, by_rank);
    SORT(&groups->groups, by_members);
    if (!groups->question->json) {
        print_text(groups, out);
        return;
    }
    for (size_t i = 0; i < groups->groups.count && groups->groups.items[i]->members.count > 0;
         i++) {
        fputc(i > 0 ? ',' : '[', out);
        print_json_group(out, groups->question, groups->groups.items[i]);
    }
    fputs("]\n", out);
}

static void free_group(void *data)
{
    struct group *group = data;
    free(group->entries.items);
    free(group->members.items);
    free(group->line);
    free(group);
}

static void leave_to_its_answer(void *entry)
{
    (void)entry;
}

void rank_groups_free(struct rank_groups *groups)
{
    tdestroy(groups->by_entries, free_group);
    tdestroy(groups->types, leave_to_its_answer);
    tdestroy(groups->comms, leave_to_its_answer);
    for (size_t i = 0; i < groups->answers.count; i++)
        free_answer(groups->answers.items[i]);
    free(groups->answers.items);
    free(groups->groups.items);
    free(groups->members.items);
    free(groups);
}
