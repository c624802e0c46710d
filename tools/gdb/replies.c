/* The `mpidbg` program's answers, for gdb. */
#include "bridge.h"

#include "answers/escape.h"
#include "answers/match.h"
#include "answers/print_answer.h"
#include "answers/string_stream.h"
#include "saved.h"
#include "state/frames.h"
#include "state/print_call.h"
#include "state/print_requests.h"
#include "state/read_rank.h"

struct reply {
    struct answer answer;
    struct string_stream stream;
    FILE *out;
};

static void reply_start(struct reply *reply)
{
    answer_start(&reply->answer);
    reply->out = string_stream_open(&reply->stream);
}

static void reply_send(struct reply *reply, reply_taker *take)
{
    answer_finish(&reply->answer);
    take(string_stream_close(&reply->stream), reply->answer.note_text, reply->answer.has_failed);
    answer_free(&reply->answer);
    free(reply->stream.text);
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

void mpidbg_gdb_match(mpid_process_handle_t *process, const int64_t counts[2],
                      const char *const types[2], const char *const saved[2], reply_taker *take)
{
    struct side sides[SIDE_COUNT] = {0};
    struct reply reply;
    reply_start(&reply);
    for (int role = 0; role < SIDE_COUNT && !reply.answer.has_failed; role++) {
        sides[role] = (struct side){.count = counts[role], .target = saved[role], .rank = -1};
        if (saved[role])
            side_read_saved(&sides[role], saved[role], types[role], &reply.answer);
        else
            side_read(&sides[role], process, types[role], &reply.answer);
    }
    print_match(reply.out, sides, false, &reply.answer);
    reply_send(&reply, take);
    side_free(&sides[SEND]);
    side_free(&sides[RECEIVE]);
}

static void note(struct answer *answer, const char *problem)
{
    print_for_terminal(answer->notes, problem);
    fputc('\n', answer->notes);
}

void mpidbg_gdb_requests(mpid_process_handle_t *process, bool internal, reply_taker *take)
{
    struct job job = {0};
    struct reader reader = reader_start(&job, process);
    read_queues(&reader);
    struct rank *rank = reader_finish(&reader);
    struct reply reply;
    reply_start(&reply);
    size_t lines =
        print_requests(reply.out, &rank, 1, (struct request_listing){.internal = internal});
    if (rank->requests_error || rank->messages_error)
        note(&reply.answer, rank->requests_error ? rank->requests_error : rank->messages_error);
    else if (lines == 0)
        note(&reply.answer, "there are no pending requests or unexpected messages");
    reply.answer.has_failed = rank->requests_error != NULL;
    reply_send(&reply, take);
    rank_free(rank);
    job_free(&job);
}

int mpidbg_gdb_request(mpid_process_handle_t *process, langHandle request, int language,
                       reply_taker *take)
{
    struct job job = {0};
    struct reader reader = reader_start(&job, process);
    struct request found;
    int error = read_request(&reader, request, language, &found);
    if (!error) {
        struct reply reply;
        reply_start(&reply);
        print_request(reply.out, &found, false);
        reply_send(&reply, take);
    }
    rank_free(reader_finish(&reader));
    job_free(&job);
    return error;
}

static void print_call_and_requests(FILE *out, const struct thread *thread)
{
    const struct call *call = &thread->call;
    struct site site = site_of(thread);
    print_call(out, call);
    fputs(site.frame ? "  " : "", out);
    print_site(out, site);
    fputc('\n', out);
    if (call->kind != MPID_CALL_WAIT_ALL && call->kind != MPID_CALL_WAIT_ANY)
        return;
    for (size_t i = 0; i < call->requests.count; i++) {
        fputs("  ", out);
        print_request(out, &call->requests.items[i], false);
        fputc('\n', out);
    }
}

void mpidbg_gdb_call(mpid_process_handle_t *process, int64_t thread, reply_taker *take)
{
    struct job job = {0};
    struct reader reader = reader_start(&job, process);
    struct reply reply;
    reply_start(&reply);
    if (!answer_fails(&reply.answer, read_one_thread(&reader, thread))) {
        if (reader.rank->threads.items->call.name)
            print_call_and_requests(reply.out, reader.rank->threads.items);
        else
            fputs("this thread is in no MPI call\n", reply.out);
    }
    reply_send(&reply, take);
    rank_free(reader_finish(&reader));
    job_free(&job);
}
