/* Reads one of UCX's requests, in the layout that its own fields bear out. */
#include "ucx.h"

#include "layout.h"

static const struct ucx_layout layouts[] = {
    /* 1.13 */
    {272, .link = 24, .worker = 112, .receive_tag = 192, .receive_length = 48, .send_tag = 176,
     .tag_match = 880},
    /* 1.14 and 1.15 */
    {264, .link = 24, .worker = 112, .receive_tag = 192, .receive_length = 48, .send_tag = 168},
    /* 1.16 to 1.19 */
    {264, .link = 152, .worker = 88, .receive_tag = 168, .receive_length = 40, .send_tag = 168},
    /* 1.20 */
    {272, .link = 152, .worker = 88, .receive_tag = 168, .receive_length = 40, .send_tag = 168,
     .tag_match = 872},
    /* 1.22 */
    {280, .link = 160, .worker = 96, .receive_tag = 176, .receive_length = 40, .send_tag = 176},
};

enum { LAYOUT_COUNT = sizeof layouts / sizeof *layouts };

/* The worker whose address is stored at a place, or NULL. */
static const struct ucx_worker *worker_named_at(const struct ucx *ucx, mpid_address_t place)
{
    mpid_address_t address;
    if (ucx->worker_count == 0 || !MEMORY_READ(ucx->memory, place, &address))
        return NULL;
    for (int i = 0; i < ucx->worker_count; i++)
        if (ucx->workers[i].address == address)
            return &ucx->workers[i];
    return NULL;
}

bool ucx_is_endpoint(const struct ucx *ucx, mpid_address_t address)
{
    return address != 0 && worker_named_at(ucx, address);
}

/* A send is marked as a tag send, or as one of the newer protocols. */
static bool read_pending(const struct ucx *ucx, mpid_address_t start, uint32_t kinds,
                         struct ucx_request *request)
{
    return ucx->worker_count > 0 && MEMORY_READ(ucx->memory, start, request) &&
           request->flags & kinds &&
           !(request->flags & (UCX_COMPLETED | (UCX_TAG_RECEIVE & ~kinds)));
}

static int64_t read_size(const struct ucx *ucx, mpid_address_t address)
{
    int64_t size;
    return MEMORY_READ(ucx->memory, address, &size) && size >= 0 ? size : MPID_UNKNOWN;
}

bool ucx_read_receive(const struct ucx *ucx, mpid_address_t request,
                      struct ucx_operation *operation)
{
    for (const struct ucx_layout *layout = layouts; layout < layouts + LAYOUT_COUNT; layout++) {
        struct ucx_request head;
        uint64_t tag_and_mask[2];
        mpid_address_t start = request - layout->size;
        if (!read_pending(ucx, start, UCX_TAG_RECEIVE, &head) ||
            !worker_named_at(ucx, start + layout->worker) ||
            !MEMORY_READ(ucx->memory, start + layout->receive_tag, &tag_and_mask))
            continue;
        bool is_posted = address_list_holds(&ucx->posted, start + layout->link);
        *operation = (struct ucx_operation){
            .tag = tag_and_mask[0],
            .mask = tag_and_mask[1],
            .bytes = is_posted ? read_size(ucx, start + layout->receive_length) : MPID_UNKNOWN,
            .user_data = head.user_data,
            .is_posted = is_posted};
        return true;
    }
    return false;
}

static bool fits_send(const struct ucx_layout *layout, const struct ucx_worker *worker,
                      uint32_t flags)
{
    bool predates_v2 = layout->link < layout->worker;
    return !(predates_v2 && flags & UCX_PROTOCOL_V2) &&
           (layout->tag_match == 0 || layout->tag_match == worker->tag_match - worker->address);
}

bool ucx_read_send(const struct ucx *ucx, mpid_address_t request, struct ucx_operation *operation)
{
    for (const struct ucx_layout *layout = layouts; layout < layouts + LAYOUT_COUNT; layout++) {
        struct ucx_request head;
        mpid_address_t start = request - layout->size;
        const struct ucx_worker *worker =
            read_pending(ucx, start, UCX_TAG_SEND | UCX_PROTOCOL_V2, &head)
                ? worker_named_at(ucx, head.endpoint)
                : NULL;
        if (!worker || !fits_send(layout, worker, head.flags))
            continue;
        unsigned length = head.flags & UCX_PROTOCOL_V2 ? UCX_SEND_LENGTH_V2 : UCX_SEND_LENGTH_V1;
        *operation = (struct ucx_operation){
            .mask = UINT64_MAX, .bytes = read_size(ucx, start + length), .endpoint = head.endpoint};
        return MEMORY_READ(ucx->memory, start + layout->send_tag, &operation->tag);
    }
    return false;
}

mpid_address_t ucx_request_of_link(mpid_address_t link, size_t guess)
{
    return guess < LAYOUT_COUNT ? link - layouts[guess].link + layouts[guess].size : 0;
}
