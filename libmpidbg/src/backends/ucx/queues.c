/* Finds UCX's workers by the shape of their tag matching, and walks its queues. */
#include "ucx.h"

#include "backends/backend.h"
#include "backends/heap_pointers.h"
#include "layout.h"

#include <stdlib.h>
#include <string.h>

/* Where in a worker its tag matching may lie. */
enum { FIRST_OFFSET = 512, LAST_OFFSET = 1536, SAMPLED_BUCKETS = 64 };

static bool is_pointer(uint64_t word)
{
    return word >= 4096 && word % sizeof word == 0 && word >> 56 == 0;
}

/* An empty bucket points to itself with its second word, in both tables. */
static bool is_hash_table(struct memory *memory, mpid_address_t table, size_t bucket_size)
{
    int empty = 0;
    for (mpid_address_t at = table; at < table + SAMPLED_BUCKETS * bucket_size; at += bucket_size) {
        uint64_t words[2], back[2];
        if (!MEMORY_READ(memory, at, &words) || !is_pointer(words[1]))
            return false;
        empty += words[1] == at;
        if (words[1] != at && !MEMORY_READ(memory, words[1], &back))
            return false;
    }
    /* A table may be full, if a program has thousands of tags under way. Then the other isn't. */
    return empty > 0 || bucket_size == sizeof(struct ucx_queue);
}

static bool is_tag_match(struct memory *memory, const struct ucx_tag_match *match,
                         mpid_address_t address)
{
    struct ucx_list first;
    return is_pointer(match->wildcard.tail) && is_pointer(match->posted_buckets) &&
           is_pointer(match->unexpected.previous) && is_pointer(match->unexpected.next) &&
           is_pointer(match->unexpected_buckets) && match->software_count <= MAX_QUEUE_LENGTH &&
           match->wildcard.software_count <= match->software_count &&
           MEMORY_READ(memory, match->unexpected.next, &first) &&
           first.previous == address + offsetof(struct ucx_tag_match, unexpected) &&
           is_hash_table(memory, match->posted_buckets, sizeof(struct ucx_queue)) &&
           is_hash_table(memory, match->unexpected_buckets, sizeof(struct ucx_list));
}

/* Objects just before a worker reach it too. They are visited first, so the last one counts. */
static void add_worker(struct ucx *ucx, struct ucx_worker worker)
{
    if (ucx->worker_count > 0 && ucx->workers[ucx->worker_count - 1].tag_match == worker.tag_match)
        ucx->worker_count--;
    if (ucx->worker_count < MAX_WORKERS)
        ucx->workers[ucx->worker_count++] = worker;
}

static void look_at(void *data, mpid_address_t object, uint64_t size)
{
    struct ucx *ucx = data;
    struct ucx_tag_match match;
    unsigned char bytes[LAST_OFFSET - FIRST_OFFSET + sizeof match];
    if (size < FIRST_OFFSET + sizeof bytes ||
        !MEMORY_READ(ucx->memory, object + FIRST_OFFSET, &bytes))
        return;
    for (size_t at = 0; at + sizeof match <= sizeof bytes; at += sizeof(uint64_t)) {
        memcpy(&match, bytes + at, sizeof match);
        if (is_tag_match(ucx->memory, &match, object + FIRST_OFFSET + at))
            add_worker(ucx, (struct ucx_worker){object, object + FIRST_OFFSET + at});
    }
}

/* Brent's cycle detection. Starts as {0}. */
struct cycle_guard {
    uint64_t steps;
    mpid_address_t checkpoint;
};

static bool is_cycle(struct cycle_guard *guard, mpid_address_t link)
{
    if (link == guard->checkpoint)
        return true;
    guard->steps++;
    if ((guard->steps & (guard->steps - 1)) == 0)
        guard->checkpoint = link;
    return false;
}

static bool add_posted(struct ucx *ucx, mpid_address_t address)
{
    struct ucx_queue queue;
    struct cycle_guard guard = {0};
    if (!MEMORY_READ(ucx->memory, address, &queue))
        return false;
    for (mpid_address_t link = address; link != queue.tail;)
        if (ucx->posted.count == MAX_QUEUE_LENGTH || !MEMORY_READ(ucx->memory, link, &link) ||
            is_cycle(&guard, link) || !address_list_add(&ucx->posted, link))
            return false;
    return true;
}

static int read_posted(struct ucx *ucx, const struct ucx_worker *worker)
{
    struct ucx_tag_match match;
    bool is_read =
        MEMORY_READ(ucx->memory, worker->tag_match, &match) && add_posted(ucx, worker->tag_match);
    for (uint64_t i = 0; is_read && i < UCX_BUCKETS; i++)
        is_read = add_posted(ucx, match.posted_buckets + i * sizeof(struct ucx_queue));
    if (ucx->posted.out_of_memory)
        return OUT_OF_MEMORY();
    return is_read ? MPID_SUCCESS : queue_damaged(ucx->memory->target, "posted receives");
}

int ucx_find_workers(struct ucx *ucx, struct memory *memory, const char *module)
{
    int known = ucx->worker_count;
    ucx->memory = memory;
    int error = visit_pointees(memory, module, look_at, ucx);
    for (int i = known; !error && i < ucx->worker_count; i++)
        error = read_posted(ucx, &ucx->workers[i]);
    address_list_sort(&ucx->posted);
    return error;
}

void ucx_free(struct ucx *ucx)
{
    free(ucx->posted.items);
    *ucx = (struct ucx){0};
}

static int64_t size_of_message(const struct ucx_descriptor *message)
{
    uint64_t size = message->total_size;
    if (message->flags & UCX_OFFLOAD || !(message->flags & (UCX_EAGER | UCX_RENDEZVOUS)))
        return MPID_UNKNOWN;
    if (message->flags & UCX_RENDEZVOUS)
        size = message->rendezvous.size;
    else if (message->flags & UCX_EAGER_ONLY)
        size = (uint64_t)message->length - message->payload_offset;
    return size <= INT64_MAX ? (int64_t)size : MPID_UNKNOWN;
}

static bool read_descriptor(struct memory *memory, mpid_address_t link,
                            struct ucx_descriptor *message)
{
    /* A short message ends before the longest header would. */
    const size_t shortest = offsetof(struct ucx_descriptor, total_size);
    mpid_address_t address = link - offsetof(struct ucx_descriptor, in_all);
    *message = (struct ucx_descriptor){0};
    return memory_read(memory, address, message, shortest) &&
           (message->flags & UCX_EAGER_ONLY || MEMORY_READ(memory, address, message));
}

int ucx_visit_unexpected(const struct ucx *ucx, ucx_visitor *visit, void *data)
{
    int64_t count = 0;
    for (int i = 0; i < ucx->worker_count; i++) {
        struct ucx_descriptor message;
        mpid_address_t head =
            ucx->workers[i].tag_match + offsetof(struct ucx_tag_match, unexpected);
        if (!MEMORY_READ(ucx->memory, head, &message.in_all))
            return queue_damaged(ucx->memory->target, "unexpected messages");
        /* Each link must point back to the one before it, which rules out a cycle. */
        for (mpid_address_t previous = head, link; (link = message.in_all.next) != head;
             previous = link) {
            if (count++ == MAX_QUEUE_LENGTH || !read_descriptor(ucx->memory, link, &message) ||
                message.in_all.previous != previous)
                return queue_damaged(ucx->memory->target, "unexpected messages");
            if (!visit(data, &(struct ucx_operation){.tag = message.tag,
                                                     .mask = UINT64_MAX,
                                                     .bytes = size_of_message(&message)}))
                return MPID_SUCCESS;
        }
    }
    return MPID_SUCCESS;
}
