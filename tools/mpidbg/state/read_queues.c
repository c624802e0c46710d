#include "read_rank.h"

static struct request request_of(struct reader *reader, enum mpid_request_kind kind,
                                 const mpid_envelope_t *envelope)
{
    const struct comm_view *view = read_view(reader, envelope->comm);
    return (struct request){.kind = kind,
                            .view = view,
                            .peer = peer_in_world(reader, view, envelope->peer),
                            .tag = envelope->tag,
                            .bytes = envelope->bytes};
}

int read_request(struct reader *reader, langHandle handle, int language, struct request *request)
{
    mpid_request_handle_t *found = NULL;
    enum mpid_request_kind kind = MPID_REQUEST_OTHER;
    enum mpid_request_info_bitmap_t flags = 0;
    mpid_envelope_t envelope = {0, MPID_UNKNOWN, MPID_UNKNOWN, MPID_UNKNOWN};
    int error = mpid_request_query(reader->process, handle, language, &found);
    if (!error)
        error = mpid_request_query_basic(found, &kind, &flags, &envelope, NULL);
    *request = request_of(reader, kind, &envelope);
    request->flags = flags;
    if (!error)
        mpid_request_query_completion(found, &request->completion);
    mpid_request_handle_free(found);
    return error;
}

static void read_requests(struct reader *reader)
{
    mpid_address_t *handles = NULL;
    int64_t count = 0;
    int error = mpid_request_list(reader->process, &handles, &count);
    for (int64_t i = 0; i < count && !error; i++) {
        struct request request;
        error = read_request(reader, handles[i], MPID_TYPE_LANG_C, &request);
        if (!error)
            APPEND(&reader->rank->requests, request);
    }
    if (error)
        reader->rank->requests_error = job_string(reader->job, mpid_last_error());
    mpid_free(handles);
}

static void read_messages(struct reader *reader)
{
    mpid_message_t *messages = NULL;
    int64_t count = 0;
    if (mpid_message_list(reader->process, &messages, &count))
        reader->rank->messages_error = job_string(reader->job, mpid_last_error());
    for (int64_t i = 0; i < count; i++) {
        struct request message = request_of(reader, MPID_REQUEST_OTHER, &messages[i].envelope);
        message.flags = messages[i].is_internal ? MPID_REQUEST_INFO_INTERNAL : 0;
        APPEND(&reader->rank->messages, message);
    }
    mpid_free(messages);
}

static bool may_be_equal(int a, int b)
{
    return a == b || a == MPID_UNKNOWN || b == MPID_UNKNOWN;
}

static bool is_fully_known(const struct request *request)
{
    return request->view && request->peer != MPID_UNKNOWN && request->tag != MPID_UNKNOWN;
}

enum evidence { ABSENT, POSSIBLE, PRESENT };

/*
 * Looks for the request that a blocking call has made. The call takes the state of matching on
 * which all candidates agree.
 */
static enum evidence find_pending(const struct rank *rank, struct request *half)
{
    enum evidence evidence = rank->requests_error ? POSSIBLE : ABSENT;
    unsigned state = MPID_REQUEST_INFO_MATCHED | MPID_REQUEST_INFO_UNMATCHED;
    for (size_t i = 0; i < rank->requests.count; i++) {
        const struct request *request = &rank->requests.items[i];
        if (!is_pending(request, half->kind) || !may_be_equal(request->peer, half->peer) ||
            !may_be_equal(request->tag, half->tag) ||
            (request->view && half->view && request->view != half->view))
            continue;
        state &= request->flags;
        if (evidence != PRESENT)
            evidence = is_fully_known(request) && is_fully_known(half) ? PRESENT : POSSIBLE;
    }
    if (evidence != ABSENT && !rank->requests_error)
        half->flags |= state;
    return evidence;
}

/* One half of MPI_Sendrecv may be done. Unless it is clear which, the call needs only either. */
static void complete_sendrecv(const struct rank *rank, struct call *call)
{
    struct request *halves = call->requests.items;
    enum evidence send = find_pending(rank, &halves[0]), receive = find_pending(rank, &halves[1]);
    if ((send == ABSENT) != (receive == ABSENT))
        halves[receive == ABSENT].flags |= MPID_REQUEST_INFO_COMPLETE;
    else
        call->waits_for_any = send != PRESENT || receive != PRESENT;
}

/*
 * In a collective over groups, Open MPI exchanges an int under the program's tag, so the receive
 * looks like one of the program's. It is told by being the only one of that size, in a rank that
 * waits for nothing else of the MPI's own.
 */
static void mark_own_receive(struct rank *rank)
{
    struct request *own = NULL;
    size_t candidates = 0;
    for (size_t i = 0; i < rank->requests.count; i++) {
        struct request *request = &rank->requests.items[i];
        if (request->flags & MPID_REQUEST_INFO_INTERNAL)
            return;
        if (is_pending(request, MPID_REQUEST_RECEIVE) && request->peer >= 0 && request->tag >= 0 &&
            (request->bytes == sizeof(int) || request->bytes == MPID_UNKNOWN)) {
            own = request;
            candidates++;
        }
    }
    if (candidates == 1)
        own->flags |= MPID_REQUEST_INFO_INTERNAL;
}

void read_queues(struct reader *reader)
{
    read_requests(reader);
    read_messages(reader);
    for (size_t i = 0; i < reader->rank->threads.count; i++) {
        struct call *call = &reader->rank->threads.items[i].call;
        if (is_collective_over_groups(call))
            mark_own_receive(reader->rank);
        else if (call->kind == MPID_CALL_SENDRECV)
            complete_sendrecv(reader->rank, call);
        else if ((call->kind == MPID_CALL_SEND || call->kind == MPID_CALL_RECEIVE) &&
                 !call->requests.items[0].flags)
            find_pending(reader->rank, &call->requests.items[0]);
    }
}
