#include "frames.h"
#include "read_rank.h"

static int64_t bytes_of(mpid_process_handle_t *process, const mpid_call_t *call)
{
    mpid_type_handle_t *type = NULL;
    int64_t size, bytes = MPID_UNKNOWN;
    if (call->count >= 0 && call->datatype &&
        !mpid_type_query(process, call->datatype, MPID_TYPE_LANG_C, &type) &&
        !mpid_type_query_basic(type, NULL, NULL, &size, NULL, NULL, NULL, NULL, NULL, NULL) &&
        (size < 0 || __builtin_mul_overflow(size, call->count, &bytes)))
        bytes = MPID_UNKNOWN;
    mpid_type_handle_free(type);
    return bytes;
}

static void add_half(struct reader *reader, struct call *call, enum mpid_request_kind kind,
                     int peer, int tag)
{
    /* A probe only ever waits for a message that hasn't come. */
    bool is_probe = strcasestr(call->name, "probe");
    struct request half = {.kind = kind,
                           .flags = is_probe ? MPID_REQUEST_INFO_UNMATCHED : 0,
                           .view = call->view,
                           .peer = peer_in_world(reader, call->view, peer),
                           .tag = tag,
                           .bytes = call->requests.count == 0 ? call->bytes : MPID_UNKNOWN};
    APPEND(&call->requests, half);
}

static struct call copy_call(struct reader *reader, const mpid_call_t *from)
{
    struct call call = {.name = job_string(reader->job, from->name ? from->name : "an MPI call"),
                        .kind = from->kind,
                        .is_poll = from->is_poll,
                        .view = read_view(reader, from->comm),
                        .root = MPID_UNKNOWN,
                        .bytes = bytes_of(reader->process, from),
                        .waits_for_any = from->kind == MPID_CALL_WAIT_ANY,
                        .return_address = from->return_address};
    /* In an intercommunicator, ranks name one root in three different ways. */
    if (call.view && from->root >= 0 && !reader->peers.items[call.view->index].is_remote)
        call.root = peer_in_world(reader, call.view, from->root);
    if (call.kind == MPID_CALL_SEND || call.kind == MPID_CALL_SENDRECV)
        add_half(reader, &call, MPID_REQUEST_SEND, from->dest, from->send_tag);
    if (call.kind == MPID_CALL_RECEIVE || call.kind == MPID_CALL_SENDRECV)
        add_half(reader, &call, MPID_REQUEST_RECEIVE, from->source, from->receive_tag);
    for (int64_t i = 0; i < from->num_requests; i++) {
        struct request request;
        read_request(reader, from->requests[i], MPID_TYPE_LANG_C, &request);
        APPEND(&call.requests, request);
    }
    return call;
}

static bool is_same_module(const mpid_frame_t *a, const mpid_frame_t *b)
{
    return a->module && b->module && strcmp(a->module, b->module) == 0;
}

/* The MPI has called back into the module that called it, as for a reduction of the program's. */
static bool is_in_callback(const mpid_frame_t frames[], int64_t caller)
{
    int64_t i = caller;
    while (i >= 0 && is_same_module(&frames[i], &frames[caller]))
        i--;
    while (i >= 0 && !is_same_module(&frames[i], &frames[caller]))
        i--;
    return i >= 0 && !strcasestr(basename(frames[i].module), "libmpi");
}

static bool is_in_file_access(const char *call, const mpid_frame_t *innermost)
{
    static const char *const words[] = {"read", "write", "sync", "open", "close", "fcntl", "trunc"};
    if (strncmp(call, "MPI_File_", strlen("MPI_File_")) != 0 || !innermost->function ||
        !is_runtime(innermost->module) || strstr(innermost->function, "thread"))
        return false;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(innermost->function, words[i]))
            return true;
    return false;
}

static bool is_aborting(const mpid_frame_t frames[], int64_t caller)
{
    for (int64_t i = 0; i < caller; i++)
        if (frames[i].function && strcasestr(frames[i].function, "abort"))
            return true;
    return false;
}

static void copy_frames(struct job *job, struct thread *thread, const mpid_frame_t frames[],
                        int64_t count, int64_t caller)
{
    struct call *call = &thread->call;
    if (call->name && caller > 0 && caller < count) {
        call->is_aborting = is_aborting(frames, caller);
        call->is_working = !call->is_aborting && (is_in_callback(frames, caller) ||
                                                  is_in_file_access(call->name, frames));
    }
    for (int64_t i = caller > 0 ? caller : 0; i < count; i++) {
        struct frame frame = {job_string(job, frames[i].function),
                              frames[i].line > 0 ? job_string(job, frames[i].file) : NULL,
                              job_string(job, frames[i].module), frames[i].line, frames[i].offset};
        APPEND(&thread->frames, frame);
    }
}

static bool is_idle_worker(const mpid_frame_t frames[], int64_t count)
{
    bool is_in_pool = false;
    for (int64_t i = 0; i < count; i++) {
        if (!is_runtime(frames[i].module))
            return false;
        is_in_pool |= is_thread_pool(frames[i].module);
    }
    return is_in_pool;
}

static int read_thread(struct reader *reader, int64_t id, bool with_frames, bool even_if_idle)
{
    mpid_frame_t *frames = NULL;
    mpid_call_t *call = NULL;
    int64_t count = 0;
    enum mpid_stack_info_bitmap_t flags = MPID_STACK_INFO_TRUNCATED;
    mpid_thread_query_stack(reader->process, id, with_frames ? &frames : NULL,
                            with_frames ? &count : NULL, &flags);
    if (!even_if_idle && (flags & MPID_STACK_INFO_MPI_THREAD || is_idle_worker(frames, count))) {
        mpid_free(frames);
        return MPID_SUCCESS;
    }
    int error = mpid_thread_query_call(reader->process, id, &call);
    struct thread thread = {.id = id, .is_truncated = flags & MPID_STACK_INFO_TRUNCATED};
    if (call)
        thread.call = copy_call(reader, call);
    if (call && !reader->rank->arguments_error)
        reader->rank->arguments_error =
            job_string(reader->job, mpid_call_limitation(reader->process));
    copy_frames(reader->job, &thread, frames, count, call ? call->caller_frame : 0);
    APPEND(&reader->rank->threads, thread);
    mpid_free(call);
    mpid_free(frames);
    return error;
}

int read_one_thread(struct reader *reader, int64_t id)
{
    return read_thread(reader, id, true, true);
}

void read_threads(struct reader *reader, bool with_frames)
{
    int64_t *ids = NULL, count = 0;
    const char *error = NULL;
    if (mpid_thread_list(reader->process, &ids, &count))
        error = job_string(reader->job, mpid_last_error());
    for (int64_t i = 0; i < count; i++)
        if (read_thread(reader, ids[i], with_frames, false))
            error = job_string(reader->job, mpid_last_error());
    mpid_free(ids);
    /* With one thread in MPI the rank can be judged, and the others count as outside. */
    const struct thread *leading = leading_thread(reader->rank);
    if (!leading || !leading->call.name)
        reader->rank->error = error;
}
