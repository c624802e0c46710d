/* The questions that one target can answer. */
#ifndef MPIDBG_TOOL_QUESTIONS_H
#define MPIDBG_TOOL_QUESTIONS_H

#include "answer.h"
#include "lookup.h"

enum { DEFAULT_MAX_RANGES = 100 };

enum topic { TOPIC_TYPES, TOPIC_TYPE, TOPIC_COMMS, TOPIC_COMM };

struct question {
    enum topic topic;
    /* A name or a handle, for a question about one type or communicator. */
    const char *subject;
    bool json;
    /* Other ranks are asked too, so lines leave out what is this one's alone. */
    bool is_for_all;
    /* List the communicators that the MPI made for itself too. */
    bool internal;
    /* Count like types or communicators together. */
    bool summary;
    /* Show the bytes that `count` of the type touch. */
    bool map;
    int64_t count, max_ranges;
};

void ask(mpid_process_handle_t *process, const struct question *question, struct answer *answer);

/* Sets the topic of the command "types", "type", "comms" or "comm". False for any other. */
bool find_topic(const char *command, enum topic *topic);

/* Notes that others have the name that was found. `listing` is the command that lists them. */
void note_namesakes(struct answer *answer, struct found found, const char *listing);
/* Finds a type by name or handle. Notes a failure, or which of several namesakes was taken. */
bool find_type(mpid_process_handle_t *process, const char *text, mpid_address_t *c_handle,
               struct answer *answer);
/* Returns NULL on failure, which it notes. */
mpid_typemap_t *read_typemap(mpid_process_handle_t *process, mpid_address_t c_handle,
                             struct answer *answer);

#endif
