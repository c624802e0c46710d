/* An answer as text or JSON, whole or by entries. */
#ifndef MPIDBG_TOOL_PRINT_ANSWER_H
#define MPIDBG_TOOL_PRINT_ANSWER_H

#include "questions.h"

/* An entry is one of the types or communicators that were asked for. */
static inline size_t entry_count(const struct answer *answer)
{
    return answer->types.count + answer->comms.count;
}

void print_entry(FILE *out, const struct question *question, const struct answer *answer,
                 size_t index);
void print_json_entry(FILE *out, const struct answer *answer, size_t index);

/* JSON is printed without a newline at its end. */
void print_answer(FILE *out, const struct question *question, const struct answer *answer);

#endif
