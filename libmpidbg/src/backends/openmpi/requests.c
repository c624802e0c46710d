/* From a request's handle to the neutral model, for the point-to-point layers ob1 and UCX. */
#include "requests.h"

#include <stdlib.h>
#include <string.h>

mpid_address_t ompi_ob1_peers(const struct ompi_requests *requests, const struct comm_info *comm)
{
    mpid_address_t part;
    struct {
        uint64_t array, count;
    } peers;
    bool is_read =
        MEMORY_READ(requests->memory, comm->address + requests->ompi->layout->pml, &part) &&
        part != 0 && MEMORY_READ(requests->memory, part + OB1_PEERS_OFFSET, &peers);
    return is_read && peers.count == (uint64_t)peer_count(comm) ? peers.array : 0;
}

bool ompi_may_hold_component(const struct module_ranges *ranges, size_t index,
                             const char *component)
{
    const char *module = ranges->items[index].module, *file = module_file_name(module);
    if (index > 0 && strcmp(ranges->items[index - 1].module, module) == 0)
        return false;
    return strncmp(file, "libmpi.", strlen("libmpi.")) == 0 ||
           strncmp(file, component, strlen(component)) == 0;
}

static int find_ucx(struct ompi_requests *requests)
{
    struct module_ranges ranges;
    int error = module_ranges_list(&ranges, requests->memory->target);
    if (error)
        return error;
    for (size_t i = 0; !error && requests->ucx.worker_count == 0 && i < ranges.count; i++)
        if (ompi_may_hold_component(&ranges, i, "mca_pml_ucx."))
            error = ucx_find_workers(&requests->ucx, requests->memory, ranges.items[i].module);
    module_ranges_free(&ranges);
    return error;
}

void ompi_drop_requests(struct openmpi *ompi)
{
    if (!ompi->requests)
        return;
    comm_index_free(&ompi->requests->comms);
    ucx_free(&ompi->requests->ucx);
    free(ompi->requests);
    ompi->requests = NULL;
}

int ompi_find_requests(struct openmpi *ompi)
{
    if (ompi->requests)
        return MPID_SUCCESS;
    struct ompi_requests *requests = ompi->requests = calloc(1, sizeof *requests);
    if (!requests)
        return OUT_OF_MEMORY();
    requests->ompi = ompi;
    requests->memory = ompi->memory;
    int error = comm_index_build(&requests->comms, &openmpi_backend, ompi);
    requests->is_ob1 = !error && ompi_ob1_peers(requests, &requests->comms.items[0]) != 0;
    if (!error && !requests->is_ob1)
        error = find_ucx(requests);
    if (error)
        ompi_drop_requests(ompi);
    return error;
}

static void set_tag(struct request_info *info, int tag)
{
    info->envelope.tag = is_internal_tag(tag) ? MPID_UNKNOWN : tag;
    info->flags |= is_internal_tag(tag) ? MPID_REQUEST_INFO_INTERNAL : 0;
}

static void describe_ob1(const struct ompi_requests *requests, const struct ompi_request *request,
                         struct request_info *info)
{
    struct ob1_request ob1;
    struct ob1_match match;
    unsigned offset = is_version_5(requests) ? OB1_MATCH_OFFSET_5 : OB1_MATCH_OFFSET_4;
    if (!MEMORY_READ(requests->memory, info->c_handle + sizeof *request, &ob1) ||
        ob1.comm != request->comm || ob1.kind < OB1_SEND || ob1.kind > OB1_LAST_KIND ||
        !MEMORY_READ(requests->memory, info->c_handle + offset, &match))
        return;
    bool is_pending = !(info->flags & MPID_REQUEST_INFO_COMPLETE);
    info->kind = ob1.kind == OB1_SEND ? MPID_REQUEST_SEND : MPID_REQUEST_RECEIVE;
    info->envelope.peer = neutral_rank(&openmpi_backend.constants, match.peer);
    set_tag(info, match.tag);
    if (ob1.kind == OB1_SEND && match.send_size >= 0)
        info->envelope.bytes = match.send_size;
    /* A receive from any source learns its size only when it is matched. */
    if (ob1.kind == OB1_RECEIVE && is_pending && match.peer >= 0 && match.receive_size >= 0)
        info->envelope.bytes = match.receive_size;
    if (ob1.kind != OB1_SEND && is_pending)
        info->flags |=
            request->status.source < 0 ? MPID_REQUEST_INFO_UNMATCHED : MPID_REQUEST_INFO_MATCHED;
}

/* From the top: 24 bits of tag, 20 of the source, and 20 of context. */
enum { TAG_SHIFT = 40, SOURCE_SHIFT = 20, FIELD_MASK = 0xfffff };

static int tag_in(const struct ucx_operation *operation)
{
    return operation->mask >> TAG_SHIFT & 1 ? (int)((int64_t)operation->tag >> TAG_SHIFT)
                                            : MPID_ANY_TAG;
}

static int source_in(const struct ucx_operation *operation)
{
    bool is_any = !(operation->mask >> SOURCE_SHIFT & FIELD_MASK);
    return is_any ? MPID_ANY_SOURCE : (int)(operation->tag >> SOURCE_SHIFT & FIELD_MASK);
}

static const struct comm_info *comm_in(const struct ompi_requests *requests,
                                       const struct ucx_operation *operation)
{
    return comm_index_find(&requests->comms, BY_RECEIVE_CONTEXT, operation->tag & FIELD_MASK);
}

bool ompi_decode_ucx_tag(const struct ompi_requests *requests,
                         const struct ucx_operation *operation, mpid_envelope_t *envelope)
{
    int tag = tag_in(operation);
    *envelope = (mpid_envelope_t){0, source_in(operation),
                                  is_internal_tag(tag) ? MPID_UNKNOWN : tag, operation->bytes};
    envelope_set_comm(envelope, comm_in(requests, operation));
    return is_internal_tag(tag);
}

/* A process keeps its endpoints in the last words of its object. */
static bool has_endpoint(struct memory *memory, mpid_address_t process, mpid_address_t endpoint)
{
    enum { FIRST_WORD = 8, WORDS = 14 };
    uint64_t words[WORDS];
    if (process % 2 != 0 || !MEMORY_READ(memory, process, &words))
        return false;
    for (int i = FIRST_WORD; i < WORDS; i++)
        if (words[i] == endpoint)
            return true;
    return false;
}

static int rank_of_endpoint(const struct ompi_requests *requests, const struct comm_info *comm,
                            mpid_address_t endpoint)
{
    struct memory *memory = requests->memory;
    struct ompi_group group;
    mpid_address_t address, process;
    if (!MEMORY_READ(memory, comm->address + requests->ompi->layout->groups + sizeof address,
                     &address) ||
        !MEMORY_READ(memory, address, &group) || !(group.flags & GROUP_DENSE))
        return MPID_UNKNOWN;
    for (int rank = 0; rank < group.size; rank++) {
        if (!MEMORY_READ(memory, group.members + (uint64_t)rank * sizeof process, &process) ||
            process == 0)
            break;
        if (has_endpoint(memory, process, endpoint))
            return rank;
    }
    return MPID_UNKNOWN;
}

/* The request is the MPI's part of one of UCX's. */
static void describe_ucx(const struct ompi_requests *requests, mpid_address_t address,
                         struct request_info *info)
{
    struct ucx_operation operation;
    if (ucx_read_receive(&requests->ucx, address, &operation)) {
        info->kind = MPID_REQUEST_RECEIVE;
        info->flags |=
            operation.is_posted ? MPID_REQUEST_INFO_UNMATCHED : MPID_REQUEST_INFO_MATCHED;
        if (ompi_decode_ucx_tag(requests, &operation, &info->envelope))
            info->flags |= MPID_REQUEST_INFO_INTERNAL;
    } else if (ucx_read_send(&requests->ucx, address, &operation)) {
        const struct comm_info *comm = comm_in(requests, &operation);
        info->kind = MPID_REQUEST_SEND;
        /* The tag has the sender's own rank, which shows that UCX hasn't reused its place. */
        if (!comm || source_in(&operation) != comm->rank)
            return;
        info->envelope =
            (mpid_envelope_t){comm->c_handle, rank_of_endpoint(requests, comm, operation.endpoint),
                              0, operation.bytes};
        set_tag(info, tag_in(&operation));
    }
}

static bool read_request(struct memory *memory, mpid_address_t address,
                         struct ompi_request *request)
{
    return address % sizeof address == 0 && MEMORY_READ(memory, address, request) &&
           request->item.item.object.class != 0 && request->item.item.object.references == 1 &&
           request->type >= 0 && request->type < REQUEST_TYPE_COUNT &&
           request->state > REQUEST_INVALID && request->state <= REQUEST_CANCELLED &&
           request->is_persistent <= 1;
}

/* The request of an operation that completed at once has the same type, but is active. */
static bool is_null(const struct ompi_request *request)
{
    return request->type == REQUEST_NULL && request->state == REQUEST_INACTIVE;
}

bool ompi_describe_request(const struct ompi_requests *requests, mpid_address_t address,
                           struct request_info *info)
{
    struct ompi_request request;
    if (!read_request(requests->memory, address, &request) || is_null(&request))
        return false;
    bool is_complete = request.state != REQUEST_ACTIVE || request.completion == REQUEST_COMPLETED;
    *info = (struct request_info){
        .c_handle = address,
        .kind = request.type == REQUEST_COLLECTIVE ? MPID_REQUEST_COLLECTIVE : MPID_REQUEST_OTHER,
        .flags = (is_complete ? MPID_REQUEST_INFO_COMPLETE : 0) |
                 (request.is_persistent ? MPID_REQUEST_INFO_PERSISTENT : 0),
        .envelope = UNKNOWN_ENVELOPE,
        .completion = address + offsetof(struct ompi_request, completion)};
    const struct comm_info *comm = comm_index_find(&requests->comms, BY_ADDRESS, request.comm);
    if (request.type == REQUEST_POINT_TO_POINT && requests->is_ob1)
        describe_ob1(requests, &request, info);
    if (request.type == REQUEST_COLLECTIVE || requests->is_ob1)
        envelope_set_comm(&info->envelope, comm);
    if (request.type != REQUEST_POINT_TO_POINT || requests->is_ob1 || is_complete)
        return true;
    /* UCX's persistent requests go on with the address of the one that they have started. */
    if (!request.is_persistent || MEMORY_READ(requests->memory, address + sizeof request, &address))
        describe_ucx(requests, address, info);
    return true;
}

bool ompi_is_null_request(void *state, mpid_address_t c_handle)
{
    const struct openmpi *ompi = state;
    struct ompi_request request;
    return read_request(ompi->memory, c_handle, &request) && is_null(&request);
}

/* The table of requests is the one that starts with MPI_REQUEST_NULL. */
static mpid_address_t from_fortran(struct openmpi *ompi, langHandle handle)
{
    for (int i = 0; i < ompi->tables.all.count; i++) {
        struct ompi_table table;
        if (ompi_read_table(ompi->memory, ompi->tables.all.addresses[i], &table) &&
            ompi_is_null_request(ompi, ompi_table_entry(ompi->memory, &table, 0)))
            return ompi_table_entry(ompi->memory, &table, handle);
    }
    return 0;
}

int ompi_read_request(void *state, langHandle handle, int language, struct request_info *info)
{
    struct openmpi *ompi = state;
    int error = ompi_find_requests(ompi);
    if (error)
        return error;
    mpid_address_t address = language == MPID_TYPE_LANG_C ? handle : from_fortran(ompi, handle);
    if (ompi_describe_request(ompi->requests, address, info))
        return MPID_SUCCESS;
    return ERROR(MPID_ERR_NOT_FOUND, "%#" PRIx64 " is not a request: %s", handle,
                 ompi_is_null_request(ompi, address) ? "it is MPI_REQUEST_NULL"
                                                     : "it has been freed, or was never created");
}
