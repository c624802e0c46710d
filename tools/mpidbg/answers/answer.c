#include "answer.h"

#include "escape.h"

#include <inttypes.h>

void answer_start(struct answer *answer)
{
    *answer = (struct answer){0};
    answer->notes = checked(open_memstream(&answer->note_text, &answer->note_size));
}

bool answer_fails(struct answer *answer, int error)
{
    if (!error)
        return false;
    print_for_terminal(answer->notes, mpid_last_error());
    fputc('\n', answer->notes);
    return answer->has_failed = true;
}

void answer_lacks(struct answer *answer, uint64_t handle, const char *why)
{
    if (!answer->has_failed)
        fprintf(answer->notes, "the answer is incomplete at %#" PRIx64 ": %s\n", handle, why);
    answer->has_failed = true;
}

void answer_finish(struct answer *answer)
{
    if (fclose(answer->notes) != 0)
        checked(NULL);
    answer->notes = NULL;
}

void answer_free(struct answer *answer)
{
    type_graph_free(&answer->graph);
    free(answer->types.items);
    mpid_free(answer->map.ranges);
    for (size_t i = 0; i < answer->comms.count; i++)
        comm_copy_free(&answer->comms.items[i]);
    free(answer->comms.items);
    free(answer->note_text);
}
