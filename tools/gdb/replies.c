/* The `mpidbg` program's answers, for gdb. */
#include "bridge.h"

#include "answers/match.h"
#include "answers/print_answer.h"

struct reply {
    struct answer answer;
    FILE *out;
    char *text;
    size_t size;
};

static void reply_start(struct reply *reply)
{
    answer_start(&reply->answer);
    reply->out = checked(open_memstream(&reply->text, &reply->size));
}

static void reply_send(struct reply *reply, reply_taker *take)
{
    answer_finish(&reply->answer);
    if (fclose(reply->out) != 0)
        checked(NULL);
    take(reply->text, reply->answer.note_text, reply->answer.has_failed);
    answer_free(&reply->answer);
    free(reply->text);
}

void mpidbg_gdb_ask(mpid_process_handle_t *process, const char *command, const char *subject,
                    bool internal, int64_t map_count, reply_taker *take)
{
    struct question question = {.subject = subject,
                                .internal = internal,
                                .map = map_count >= 0,
                                .count = map_count,
                                .max_ranges = DEFAULT_MAX_RANGES};
    struct reply reply;
    reply_start(&reply);
    if (find_topic(command, &question.topic))
        ask(process, &question, &reply.answer);
    print_answer(reply.out, &question, &reply.answer);
    reply_send(&reply, take);
}

void mpidbg_gdb_match(mpid_process_handle_t *process, int64_t send_count, const char *send_type,
                      int64_t receive_count, const char *receive_type, reply_taker *take)
{
    struct side sides[SIDE_COUNT] = {{.count = send_count, .rank = -1},
                                     {.count = receive_count, .rank = -1}};
    struct reply reply;
    reply_start(&reply);
    side_read(&sides[SEND], process, send_type, &reply.answer);
    if (!reply.answer.has_failed)
        side_read(&sides[RECEIVE], process, receive_type, &reply.answer);
    print_match(reply.out, sides, false, &reply.answer);
    reply_send(&reply, take);
    side_free(&sides[SEND]);
    side_free(&sides[RECEIVE]);
}
