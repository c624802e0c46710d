/* What one target says to a question: copies of its types or communicators, which outlast it. */
#ifndef MPIDBG_TOOL_ANSWER_H
#define MPIDBG_TOOL_ANSWER_H

#include "checked.h"
#include "comm_copy.h"
#include "print_map.h"
#include "type_graph.h"

struct answer {
    /* False if the target gave no answer. An empty list is an answer. */
    bool is_given;
    /* The types that were asked for are nodes of the graph, which also holds their parts. */
    ARRAY_OF(struct type_node *) types;
    struct type_graph graph;
    bool has_map;
    struct byte_map map;
    ARRAY_OF(struct comm_copy) comms;

    /* Messages for the user, a line each. answer_finish() closes the stream and sets the text. */
    FILE *notes;
    char *note_text;
    size_t note_size;
    /* Something couldn't be read, and a note says what. */
    bool has_failed;
};

/* The answer must stay where it is until it is finished. */
void answer_start(struct answer *answer);
/* Returns whether libmpidbg's code is an error, and if so notes its sentence. */
bool answer_fails(struct answer *answer, int error);
/* Notes that a part of the answer is damaged, unless a failure has been noted already. */
void answer_lacks(struct answer *answer, uint64_t handle, const char *why);
void answer_finish(struct answer *answer);
void answer_free(struct answer *answer);

#endif
