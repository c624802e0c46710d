/* The peer, tag and communicator of a request: from shared memory's part of it, or from UCX. */
#include "requests.h"

static mpid_address_t field(const struct mpich_requests *requests, const struct request *request,
                            int offset)
{
    return request->address + (uint64_t)(offset < 0 ? (int)requests->pool.stride + offset : offset);
}

const struct comm_info *mpich_request_comm(const struct mpich_requests *requests,
                                           const struct request *request)
{
    mpid_address_t address;
    if (!requests->layout ||
        !MEMORY_READ(requests->memory, field(requests, request, requests->layout->comm), &address))
        return NULL;
    return comm_index_find(&requests->comms, BY_ADDRESS, address);
}

static const struct comm_info *comm_with(const struct mpich_requests *requests, enum comm_key key,
                                         uint64_t context)
{
    return comm_index_find(&requests->comms, key, context & ~(uint64_t)COLLECTIVE_CONTEXT);
}

static int64_t size_in_bytes(const struct mpich_requests *requests, int64_t count,
                             uint32_t datatype)
{
    /* MPICH 5 replaces a builtin type by a private one, whose handle still holds its size. */
    struct type_info type = {.size = datatype >> 8 & 0xff};
    int64_t bytes;
    if (count < 0 ||
        (handle_place(datatype) != PLACE_BUILTIN &&
         mpich_read_type(requests->mpich, datatype, MPID_TYPE_LANG_C, &type) != MPID_SUCCESS) ||
        __builtin_mul_overflow(count, type.size, &bytes))
        return MPID_UNKNOWN;
    return bytes;
}

static void set_match(const struct mpich_requests *requests, mpid_envelope_t *envelope,
                      const struct comm_info *comm, int rank, int tag)
{
    const struct mpi_backend *backend =
        requests->mpich->is_abi ? &mpich_abi_backend : &mpich_backend;
    envelope->peer = neutral_rank(&backend->constants, rank);
    envelope->tag = neutral_tag(&backend->constants, tag);
    envelope_set_comm(envelope, comm);
}

void mpich_read_persistent(struct mpich_requests *requests, const struct request *request,
                           struct request_info *info)
{
    struct mpich_persistent arguments;
    const struct comm_info *comm = mpich_request_comm(requests, request);
    envelope_set_comm(&info->envelope, comm);
    if (!comm ||
        !MEMORY_READ(requests->memory, field(requests, request, requests->layout->device),
                     &arguments) ||
        handle_kind(arguments.datatype) != KIND_DATATYPE)
        return;
    set_match(requests, &info->envelope, comm, arguments.rank, arguments.tag);
    info->envelope.bytes = size_in_bytes(requests, arguments.count, arguments.datatype);
}

/* Shared memory */

static enum request_reading read_active_receive(const struct mpich_requests *requests,
                                                const struct request *request,
                                                struct request_info *info)
{
    const struct request_layout *layout = requests->layout;
    struct memory *memory = requests->memory;
    struct mpich_active_message message;
    int32_t source, tag;
    uint16_t context;
    uint64_t flags;
    if (!MEMORY_READ(memory, field(requests, request, layout->active_message), &message) ||
        !MEMORY_READ(memory, message.extension + EXTENSION_FLAGS_OFFSET, &flags) ||
        !MEMORY_READ(memory, field(requests, request, layout->context), &context) ||
        !MEMORY_READ(memory, field(requests, request, layout->source), &source) ||
        !MEMORY_READ(memory, field(requests, request, layout->tag), &tag) ||
        handle_kind(message.datatype) != KIND_DATATYPE)
        return READ_NOTHING;
    const struct comm_info *own = mpich_request_comm(requests, request);
    const struct comm_info *comm = comm_with(requests, BY_RECEIVE_CONTEXT, context);
    bool is_unexpected = !own && flags & MESSAGE_UNEXPECTED;
    if (!is_unexpected && (!own || own != comm))
        return READ_NOTHING;
    set_match(requests, &info->envelope, comm, source, tag);
    info->envelope.bytes = size_in_bytes(requests, message.count, message.datatype);
    info->flags |= context & COLLECTIVE_CONTEXT ? MPID_REQUEST_INFO_INTERNAL : 0;
    /* Whatever meets a posted receive sets some flag. */
    info->flags |= flags == 0 ? MPID_REQUEST_INFO_UNMATCHED : MPID_REQUEST_INFO_MATCHED;
    return is_unexpected ? READ_UNEXPECTED : READ_ENVELOPE;
}

/* UCX */

/* From the top: 16 bits of context, 16 of the source, up to 2 of protocol, and the tag. */
enum { CONTEXT_SHIFT = 48, SOURCE_SHIFT = 32, SOURCE_MASK = 0xffff, TAG_LIMIT = 1 << 30 };

static int tag_in(const struct ucx_operation *operation)
{
    if (!(operation->mask & 1))
        return MPID_ANY_TAG;
    return (uint32_t)operation->tag < TAG_LIMIT ? (int)(uint32_t)operation->tag : MPID_UNKNOWN;
}

static int source_in(const struct ucx_operation *operation)
{
    bool is_any = !(operation->mask >> SOURCE_SHIFT & SOURCE_MASK);
    return is_any ? MPID_ANY_SOURCE : (int)(operation->tag >> SOURCE_SHIFT & SOURCE_MASK);
}

bool mpich_decode_ucx_tag(const struct mpich_requests *requests,
                          const struct ucx_operation *operation, mpid_envelope_t *envelope)
{
    uint64_t context = operation->tag >> CONTEXT_SHIFT;
    /* A bit of protocol marks the MPI's own messages, as in MPI_Intercomm_create. */
    if (tag_in(operation) == MPID_UNKNOWN) {
        *envelope = UNKNOWN_ENVELOPE;
        return true;
    }
    *envelope = (mpid_envelope_t){0, source_in(operation), tag_in(operation), operation->bytes};
    envelope_set_comm(envelope, comm_with(requests, BY_RECEIVE_CONTEXT, context));
    return context & COLLECTIVE_CONTEXT;
}

static enum request_reading read_ucx_receive(const struct mpich_requests *requests,
                                             const struct request *request,
                                             mpid_address_t ucx_request, struct request_info *info)
{
    struct ucx_operation receive;
    if (!ucx_read_receive(&requests->ucx, ucx_request, &receive) ||
        receive.user_data != request->address)
        return READ_NOTHING;
    if (mpich_decode_ucx_tag(requests, &receive, &info->envelope))
        info->flags |= MPID_REQUEST_INFO_INTERNAL;
    info->flags |= receive.is_posted ? MPID_REQUEST_INFO_UNMATCHED : MPID_REQUEST_INFO_MATCHED;
    return READ_ENVELOPE;
}

/* A send's tag has the sender's own rank, which shows that UCX hasn't reused its place. */
static enum request_reading read_ucx_send(struct mpich_requests *requests,
                                          const struct request *request, mpid_address_t ucx_request,
                                          struct request_info *info)
{
    struct ucx_operation send;
    mpid_address_t owner;
    if (!ucx_read_send(&requests->ucx, ucx_request, &send) ||
        !MEMORY_READ(requests->memory, ucx_request, &owner) || owner != request->address)
        return READ_NOTHING;
    uint64_t context = send.tag >> CONTEXT_SHIFT;
    const struct comm_info *comm = mpich_request_comm(requests, request);
    if (!comm)
        comm = comm_with(requests, BY_SEND_CONTEXT, context);
    if (!comm || (uint64_t)comm->send_context != (context & ~(uint64_t)COLLECTIVE_CONTEXT) ||
        source_in(&send) != comm->rank)
        return READ_NOTHING;
    info->envelope =
        (mpid_envelope_t){comm->c_handle, mpich_rank_of_endpoint(requests, comm, send.endpoint),
                          tag_in(&send), send.bytes};
    info->flags |= context & COLLECTIVE_CONTEXT ? MPID_REQUEST_INFO_INTERNAL : 0;
    return READ_ENVELOPE;
}

static bool read_locality(const struct mpich_requests *requests, mpid_address_t request,
                          struct mpich_locality *locality)
{
    const struct request_layout *layout = requests->layout;
    return layout->active_message &&
           MEMORY_READ(requests->memory, request + (uint64_t)layout->device - sizeof *locality,
                       locality);
}

static enum request_reading read_device_part(struct mpich_requests *requests,
                                             const struct request *request,
                                             struct request_info *info)
{
    bool is_receive = request->head.kind == REQUEST_RECEIVE;
    struct mpich_locality locality = {0}, partner;
    mpid_address_t ucx_request;
    read_locality(requests, request->address, &locality);
    if (is_receive && !locality.is_local && locality.partner &&
        read_locality(requests, locality.partner, &partner) && partner.partner == request->address)
        return READ_PARTNER;
    /* An active message's sender keeps neither its tag nor, reliably, its destination. */
    if (locality.type == ACTIVE_MESSAGE_TYPE)
        return is_receive ? read_active_receive(requests, request, info) : READ_NOTHING;
    if (!MEMORY_READ(requests->memory, field(requests, request, requests->layout->device),
                     &ucx_request))
        return READ_NOTHING;
    return is_receive ? read_ucx_receive(requests, request, ucx_request, info)
                      : read_ucx_send(requests, request, ucx_request, info);
}

enum request_reading mpich_read_envelope(struct mpich_requests *requests,
                                         const struct request *request, struct request_info *info)
{
    enum request_reading reading =
        requests->layout ? read_device_part(requests, request, info) : READ_NOTHING;
    if (reading != READ_NOTHING)
        return reading;
    envelope_set_comm(&info->envelope, mpich_request_comm(requests, request));
    return info->envelope.comm ? READ_COMM_ONLY : READ_NOTHING;
}
