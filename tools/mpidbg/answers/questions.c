#include "questions.h"

#include <inttypes.h>
#include <string.h>

void note_namesakes(struct answer *answer, struct found found, const char *listing)
{
    if (found.namesakes > 0)
        fprintf(answer->notes, "showing %#" PRIx64 "; `%s` lists %" PRId64 " more of that name\n",
                found.c_handle, listing, found.namesakes);
}

/* Types */

bool find_type(mpid_process_handle_t *process, const char *text, mpid_address_t *c_handle,
               struct answer *answer)
{
    struct found found;
    if (answer_fails(answer, look_up_type(process, text, &found)))
        return false;
    note_namesakes(answer, found, "types");
    *c_handle = found.c_handle;
    return true;
}

mpid_typemap_t *read_typemap(mpid_process_handle_t *process, mpid_address_t c_handle,
                             struct answer *answer)
{
    mpid_type_handle_t *type = NULL;
    mpid_typemap_t *map = NULL;
    if (!answer_fails(answer, mpid_type_query(process, c_handle, MPID_TYPE_LANG_C, &type)))
        answer_fails(answer, mpid_type_query_typemap(type, &map));
    mpid_type_handle_free(type);
    return map;
}

static void note_damaged_types(struct answer *answer)
{
    for (const struct type_node *node = answer->graph.first; node; node = node->next)
        if (node->error)
            answer_lacks(answer, node->handle, node->error);
}

static bool ask_types(mpid_process_handle_t *process, const struct question *question,
                      struct answer *answer)
{
    mpid_address_t *handles;
    int64_t count;
    if (answer_fails(answer, mpid_type_list(process, &handles, &count)))
        return false;
    for (int64_t i = 0; i < count; i++)
        APPEND(&answer->types, type_graph_add(&answer->graph, handles[i]));
    type_graph_mark_freed(&answer->graph);
    if (count == 0 && !question->json)
        fputs("the program has no derived datatypes at this moment\n", answer->notes);
    note_damaged_types(answer);
    mpid_free(handles);
    return true;
}

static bool read_byte_map(mpid_process_handle_t *process, mpid_address_t c_handle,
                          int64_t max_ranges, struct byte_map *bytes, struct answer *answer)
{
    mpid_typemap_t *map = read_typemap(process, c_handle, answer);
    bool is_read =
        map &&
        !answer_fails(answer, mpid_typemap_query_totals(map, bytes->count, &bytes->totals)) &&
        !answer_fails(answer, mpid_typemap_query_ranges(map, bytes->count, max_ranges,
                                                        &bytes->ranges, &bytes->range_count));
    mpid_typemap_free(map);
    return is_read;
}

static bool ask_type(mpid_process_handle_t *process, const struct question *question,
                     struct answer *answer)
{
    mpid_address_t handle;
    if (!find_type(process, question->subject, &handle, answer))
        return false;
    answer->map.count = question->count;
    answer->has_map =
        question->map && read_byte_map(process, handle, question->max_ranges, &answer->map, answer);
    APPEND(&answer->types, type_graph_add(&answer->graph, handle));
    type_graph_mark_freed(&answer->graph);
    note_damaged_types(answer);
    return true;
}

/* Communicators */

static void add_comm(struct answer *answer, struct comm_copy comm)
{
    if (comm.is_damaged)
        answer_lacks(answer, comm.handle, comm.error);
    APPEND(&answer->comms, comm);
}

static bool ask_comms(mpid_process_handle_t *process, const struct question *question,
                      struct answer *answer)
{
    mpid_address_t *handles;
    int64_t count;
    if (answer_fails(answer, mpid_comm_list(process, &handles, &count)))
        return false;
    for (int64_t i = 0; i < count; i++) {
        struct comm_copy comm = comm_copy_read(process, handles[i]);
        if (question->internal || !(comm.flags & MPID_COMM_INFO_INTERNAL))
            add_comm(answer, comm);
        else
            comm_copy_free(&comm);
    }
    mpid_free(handles);
    return true;
}

static bool ask_comm(mpid_process_handle_t *process, const struct question *question,
                     struct answer *answer)
{
    struct found found;
    if (answer_fails(answer, look_up_comm(process, question->subject, &found)))
        return false;
    note_namesakes(answer, found, "comms");
    add_comm(answer, comm_copy_read(process, found.c_handle));
    return true;
}

static const struct {
    const char *command;
    bool (*ask)(mpid_process_handle_t *, const struct question *, struct answer *);
} topics[] = {[TOPIC_TYPES] = {"types", ask_types},
              [TOPIC_TYPE] = {"type", ask_type},
              [TOPIC_COMMS] = {"comms", ask_comms},
              [TOPIC_COMM] = {"comm", ask_comm}};

void ask(mpid_process_handle_t *process, const struct question *question, struct answer *answer)
{
    answer->graph.process = process;
    answer->is_given = topics[question->topic].ask(process, question, answer);
}

bool find_topic(const char *command, enum topic *topic)
{
    for (enum topic i = 0; i < sizeof topics / sizeof *topics; i++)
        if (strcmp(topics[i].command, command) == 0) {
            *topic = i;
            return true;
        }
    return false;
}
