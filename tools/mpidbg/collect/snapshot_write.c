#include "snapshot.h"

#include "answers/escape.h"
#include "state/frames.h"
#include "state/print_call.h"
#include "terminal.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const call_kind_words[] = {[MPID_CALL_OTHER] = "other",
                                       [MPID_CALL_SEND] = "send",
                                       [MPID_CALL_RECEIVE] = "receive",
                                       [MPID_CALL_SENDRECV] = "sendrecv",
                                       [MPID_CALL_WAIT_ALL] = "wait_all",
                                       [MPID_CALL_WAIT_ANY] = "wait_any",
                                       [MPID_CALL_COLLECTIVE] = "collective",
                                       [MPID_CALL_NEIGHBOR_COLLECTIVE] = "neighbor_collective",
                                       [MPID_CALL_INIT] = "init",
                                       [MPID_CALL_FINALIZE] = "finalize"};
const char *const progress_words[] = {"unwatched", "made", "none", "none_seen"};
const char *const activity_words[] = {"unknown", "running", "asleep", "starved", "stopped"};
const char *const request_flag_words[] = {"complete", "matched", "unmatched", "internal",
                                          "persistent"};

static void print_runs(FILE *out, const char *key, const struct rank_set *set)
{
    fprintf(out, ", \"%s\": [", key);
    for (size_t i = 0; i < set->runs.count; i++)
        fprintf(out, "%s[%d, %d, %d]", i > 0 ? ", " : "", set->runs.items[i].first,
                set->runs.items[i].last, set->runs.items[i].step);
    fputc(']', out);
}

static void print_comms(FILE *out, const struct rank *rank)
{
    fputs(", \"comms\": [", out);
    for (size_t i = 0; i < rank->views.count; i++) {
        const struct comm_view *view = rank->views.items[i];
        fprintf(out, "%s{\"handle\": \"%#" PRIx64 "\"", i > 0 ? ", " : "", view->handle);
        print_json_text(out, "name", view->name);
        if (view->comm) {
            print_json_number(out, "context", view->comm->context);
            print_runs(out, "members", &view->comm->groups[0]);
        }
        if (view->comm && view->comm->groups[1].runs.count > 0)
            print_runs(out, "other_members", &view->comm->groups[1]);
        fputc('}', out);
    }
    fputc(']', out);
}

static void print_view_index(FILE *out, const struct comm_view *view)
{
    print_json_number(out, "comm", view ? (int64_t)view->index : MPID_UNKNOWN);
}

static void print_requests(FILE *out, const char *key, const request_array *requests)
{
    fprintf(out, ", \"%s\": [", key);
    for (size_t i = 0; i < requests->count; i++) {
        const struct request *request = &requests->items[i];
        fprintf(out, "%s{\"kind\": \"%s\"", i > 0 ? ", " : "", request_kind_names[request->kind]);
        print_view_index(out, request->view);
        print_json_number(out, "peer", request->peer);
        print_json_number(out, "tag", request->tag);
        print_json_number(out, "bytes", request->bytes);
        for (size_t bit = 0; bit < sizeof request_flag_words / sizeof *request_flag_words; bit++)
            if (request->flags >> bit & 1)
                print_json_flag(out, request_flag_words[bit], true);
        fputc('}', out);
    }
    fputc(']', out);
}

static void print_call_object(FILE *out, const struct call *call)
{
    fprintf(out, ", \"call\": {\"kind\": \"%s\"", call_kind_words[call->kind]);
    print_json_text(out, "name", call->name);
    print_json_flag(out, "poll", call->is_poll);
    print_json_flag(out, "working", call->is_working);
    print_json_flag(out, "aborting", call->is_aborting);
    print_json_flag(out, "any", call->waits_for_any);
    print_view_index(out, call->view);
    print_json_number(out, "root", call->root);
    print_json_number(out, "bytes", call->bytes);
    print_requests(out, "requests", &call->requests);
    fputc('}', out);
}

static void print_thread(FILE *out, const struct thread *thread)
{
    fprintf(out, "{\"id\": %" PRId64, thread->id);
    print_json_text(out, "progress", progress_words[thread->progress]);
    print_json_text(out, "activity", activity_words[thread->activity]);
    if (thread->call.name)
        print_call_object(out, &thread->call);
    if (thread->polls_with)
        print_json_text(out, "polls_with", thread->polls_with);
    print_json_flag(out, "truncated", thread->is_truncated);
    fputs(", \"frames\": [", out);
    for (size_t i = 0; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        fputs(i > 0 ? ", {" : "{", out);
        print_json_place(out, frame);
        print_json_text(out, "module", frame->module);
        fprintf(out, ", \"offset\": \"%#" PRIx64 "\"}", frame->offset);
    }
    fputs("]}", out);
}

static int64_t known(int number)
{
    return number < 0 ? MPID_UNKNOWN : number;
}

void print_snapshot(FILE *out, const struct rank *rank)
{
    fprintf(out, "{\"format\": %d", SNAPSHOT_FORMAT);
    print_json_number(out, "rank", known(rank->rank));
    print_json_number(out, "size", known(rank->job_size));
    print_json_text(out, "host", rank->host);
    print_json_number(out, "pid", known(rank->pid));
    print_json_flag(out, "gone", rank->is_gone);
    print_json_text(out, "error", rank->error);
    print_json_number(out, "watched_from", rank->watched_from);
    print_json_number(out, "watched_to", rank->watched_to);
    print_comms(out, rank);
    fputs(", \"threads\": [", out);
    for (size_t i = 0; i < rank->threads.count; i++) {
        fputs(i > 0 ? ", " : "", out);
        print_thread(out, &rank->threads.items[i]);
    }
    fputc(']', out);
    print_requests(out, "requests", &rank->requests);
    print_json_text(out, "requests_error", rank->requests_error);
    print_requests(out, "messages", &rank->messages);
    print_json_text(out, "messages_error", rank->messages_error);
    print_json_text(out, "arguments_error", rank->arguments_error);
    fputs("}\n", out);
}

/* A file is renamed into place, so that a collector that is killed leaves none cut short. */
static const char *save_rank(struct job *job, const char *folder, const struct rank *rank)
{
    const char *name = rank->rank >= 0
                           ? job_format(job, "rank-%d.json", rank->rank)
                           : job_format(job, "rank-unknown-%s-%d.json",
                                        basename(rank->host ? rank->host : ""), rank->pid);
    const char *path = job_format(job, "%s/%s", folder, name),
               *draft = job_format(job, "%s/.%s.%d", folder, name, getpid());
    FILE *file = fopen(draft, "wxe");
    if (file) {
        print_snapshot(file, rank);
        bool has_failed = ferror(file);
        if (fclose(file) == 0 && !has_failed && rename(draft, path) == 0)
            return NULL;
    }
    const char *problem = job_format(job, "can't write %s: %s", path, strerror(errno));
    unlink(draft);
    return problem;
}

const char *snapshots_save(struct job *job, const char *folder)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return job_format(job, "can't make the folder %s: %s", folder, strerror(errno));
    const char *problem = NULL;
    for (size_t i = 0; i < job->processes.count && !problem; i++) {
        const struct rank *rank = job->processes.items[i];
        progress_step("writing snapshots", i, job->processes.count);
        if (rank->rank < 0 || job->ranks[rank->rank] == rank)
            problem = save_rank(job, folder, rank);
    }
    return problem;
}
