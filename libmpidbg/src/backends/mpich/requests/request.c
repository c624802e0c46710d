/* From a request's handle to the neutral model. */
#include "requests.h"

#include "backends/mpich/handles.h"

static bool is_persistent(const struct request *request)
{
    return request->head.kind == PERSISTENT_SEND || request->head.kind == PERSISTENT_RECEIVE;
}

bool mpich_read_started(const struct mpich_requests *requests, const struct request *persistent,
                        struct request *started)
{
    mpid_address_t address;
    uint32_t handle;
    return requests->layout && is_persistent(persistent) && persistent->is_pending &&
           MEMORY_READ(requests->memory, persistent->address + (uint64_t)requests->layout->started,
                       &address) &&
           MEMORY_READ(requests->memory, address, &handle) &&
           mpich_look_up_request(requests, handle, started) == LIVE &&
           started->address == address && is_send_or_receive(started);
}

static enum mpid_request_kind kind_of(const struct mpich_requests *requests, int kind)
{
    if (kind == REQUEST_SEND || kind == PERSISTENT_SEND)
        return MPID_REQUEST_SEND;
    if (kind == REQUEST_RECEIVE || kind == PERSISTENT_RECEIVE)
        return MPID_REQUEST_RECEIVE;
    bool is_collective = requests->layout && (kind == requests->layout->collective_kind ||
                                              kind == PERSISTENT_COLLECTIVE);
    return is_collective ? MPID_REQUEST_COLLECTIVE : MPID_REQUEST_OTHER;
}

enum request_reading mpich_describe_request(struct mpich_requests *requests,
                                            const struct request *request,
                                            struct request_info *info)
{
    struct request started;
    *info = (struct request_info){
        .c_handle = mpich_c_handle(requests->mpich, request->head.handle, request->address),
        .kind = kind_of(requests, request->head.kind),
        .flags = request->is_pending ? 0 : MPID_REQUEST_INFO_COMPLETE,
        .envelope = UNKNOWN_ENVELOPE,
        .completion = request->head.counter};
    if (request->is_pending && is_send_or_receive(request))
        return mpich_read_envelope(requests, request, info);
    if (mpich_read_started(requests, request, &started))
        mpich_read_envelope(requests, &started, info);
    if (is_persistent(request)) {
        info->flags |= MPID_REQUEST_INFO_PERSISTENT;
        mpich_read_persistent(requests, request, info);
    } else {
        envelope_set_comm(&info->envelope, mpich_request_comm(requests, request));
    }
    return READ_COMM_ONLY;
}

/* An operation that completes at once returns a shared request, whose index is its kind. */
static void describe_builtin(langHandle handle, uint32_t inner, struct request_info *info)
{
    enum { RECEIVE_FROM_NOBODY = 0x10 };
    unsigned index = BUILTIN_INDEX(inner);
    *info = (struct request_info){
        .c_handle = handle, .flags = MPID_REQUEST_INFO_COMPLETE, .envelope = UNKNOWN_ENVELOPE};
    if (index == REQUEST_SEND)
        info->kind = MPID_REQUEST_SEND;
    else if (index == REQUEST_RECEIVE || index == RECEIVE_FROM_NOBODY)
        info->kind = MPID_REQUEST_RECEIVE;
}

int mpich_read_request(void *state, langHandle handle, int language, struct request_info *info)
{
    enum { BUILTIN_REQUESTS = 0x20 };
    struct mpich *mpich = state;
    struct request request;
    uint32_t inner;
    int error = mpich_inner_handle(mpich, KIND_REQUEST, handle, language, &inner);
    if (error)
        return error;
    if (inner - make_handle(KIND_REQUEST, PLACE_BUILTIN, 0) < BUILTIN_REQUESTS) {
        describe_builtin(handle, inner, info);
        return MPID_SUCCESS;
    }
    error = mpich_find_requests(mpich);
    if (error)
        return error;
    enum lookup result = handle_place(inner) == PLACE_BUILTIN
                             ? NO_SUCH_PLACE
                             : mpich_look_up_request(mpich->requests, inner, &request);
    if (result == LIVE &&
        mpich_describe_request(mpich->requests, &request, info) == READ_UNEXPECTED)
        result = INTERNAL;
    return explain_lookup(KIND_REQUEST, result, handle);
}

bool mpich_is_null_request(void *state, mpid_address_t c_handle)
{
    uint32_t inner;
    return mpich_inner_handle(state, KIND_REQUEST, c_handle, MPID_TYPE_LANG_C, &inner) ==
               MPID_SUCCESS &&
           inner == make_handle(KIND_REQUEST, PLACE_NULL, 0);
}
