#include "print_answer.h"

#include "print_comm.h"
#include "print_type.h"

#include <inttypes.h>

void print_entry(FILE *out, const struct question *question, const struct answer *answer,
                 size_t index)
{
    if (question->topic == TOPIC_TYPES) {
        if (!question->is_for_all && !question->summary)
            fprintf(out, "%#" PRIx64 "  ", answer->types.items[index]->handle);
        print_heading(out, answer->types.items[index]);
    } else if (question->topic == TOPIC_TYPE) {
        print_tree(out, answer->types.items[index]);
        if (answer->has_map)
            print_map(out, &answer->map);
    } else {
        print_comm(out, &answer->comms.items[index],
                   question->summary      ? LIKE_COMMS
                   : question->is_for_all ? ALL_MEMBERS
                                          : ONE_MEMBER);
    }
}

void print_json_entry(FILE *out, const struct answer *answer, size_t index)
{
    if (answer->types.count > 0)
        print_json_node(out, answer->types.items[index]);
    else
        print_json_comm(out, &answer->comms.items[index]);
}

static void print_json_type_and_map(FILE *out, const struct answer *answer)
{
    fputc('{', out);
    print_json_type(out, answer->types.items[0]);
    if (answer->has_map) {
        fputs(", \"map\": ", out);
        print_json_map(out, &answer->map);
    }
    fputc('}', out);
}

static void print_json_comms(FILE *out, const struct answer *answer)
{
    fputc('[', out);
    for (size_t i = 0; i < answer->comms.count; i++) {
        fputs(i > 0 ? ",\n  " : "\n  ", out);
        print_json_comm(out, &answer->comms.items[i]);
    }
    fputc(']', out);
}

void print_answer(FILE *out, const struct question *question, const struct answer *answer)
{
    if (!answer->is_given)
        return;
    if (!question->json)
        for (size_t i = 0; i < entry_count(answer); i++)
            print_entry(out, question, answer, i);
    else if (question->topic == TOPIC_TYPES)
        print_json_list(out, answer->types.items, (int64_t)answer->types.count);
    else if (question->topic == TOPIC_TYPE)
        print_json_type_and_map(out, answer);
    else if (question->topic == TOPIC_COMMS)
        print_json_comms(out, answer);
    else
        print_json_comm(out, &answer->comms.items[0]);
}
