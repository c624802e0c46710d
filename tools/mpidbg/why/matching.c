#include "matching.h"

#include "answers/order.h"

#include <limits.h>

/* A search gives up after this many endpoints, so that long queues don't cost their square. */
enum { MAX_TRIED = 1024 };

static int by_ranks(const void *first, const void *second)
{
    const struct endpoint *a = first, *b = second;
    ORDER_BY(COMPARE(a->receiver, b->receiver));
    ORDER_BY(COMPARE(a->sender, b->sender));
    ORDER_BY(COMPARE(a->request->tag, b->request->tag));
    return compare_addresses(a->request, b->request);
}

static void add_requests(struct matching *matching, int rank, const request_array *requests)
{
    for (size_t i = 0; i < requests->count; i++) {
        const struct request *request = &requests->items[i];
        if (is_pending(request, MPID_REQUEST_SEND))
            APPEND(&matching->sends, endpoint_of(rank, request));
        else if (is_pending(request, MPID_REQUEST_RECEIVE))
            APPEND(&matching->receives, endpoint_of(rank, request));
    }
}

/* Only a collective over groups has a receive of the MPI's own with a tag. Its send has the same.
 */
static bool is_internal(const struct job *job, int receiver, const struct request *message)
{
    const struct rank *sender = message->peer >= 0 ? job->ranks[message->peer] : NULL;
    const struct thread *thread = sender ? leading_thread(sender) : NULL;
    if (message->flags & MPID_REQUEST_INFO_INTERNAL)
        return true;
    if (!thread || !is_collective_over_groups(&thread->call))
        return false;
    for (size_t i = 0; i < sender->requests.count && i < MAX_TRIED; i++) {
        const struct request *own = &sender->requests.items[i];
        if (own->flags & MPID_REQUEST_INFO_INTERNAL && own->peer == receiver && own->tag >= 0 &&
            own->tag == message->tag && match_comms(own->view, message->view) == MATCH_YES)
            return true;
    }
    return false;
}

struct matching matching_of(const struct job *job)
{
    struct matching matching = {0};
    for (int number = 0; number < job->size; number++) {
        const struct rank *rank = job->ranks[number];
        if (!rank)
            continue;
        add_requests(&matching, number, &rank->requests);
        for (size_t i = 0; i < rank->threads.count; i++)
            add_requests(&matching, number, &rank->threads.items[i].call.requests);
        for (size_t i = 0; i < rank->messages.count; i++)
            if (!is_internal(job, number, &rank->messages.items[i]))
                APPEND(&matching.messages, endpoint_of(number, &rank->messages.items[i]));
    }
    SORT(&matching.sends, by_ranks);
    SORT(&matching.receives, by_ranks);
    SORT(&matching.messages, by_ranks);
    return matching;
}

void matching_free(struct matching *matching)
{
    free(matching->sends.items);
    free(matching->receives.items);
    free(matching->messages.items);
}

size_t first_endpoint(const endpoint_array *endpoints, int receiver, int sender)
{
    size_t low = 0, high = endpoints->count;
    while (low < high) {
        const struct endpoint *middle = &endpoints->items[(low + high) / 2];
        if (middle->receiver != receiver ? middle->receiver < receiver : middle->sender < sender)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low;
}

enum likelihood match_values(int a, int b)
{
    if (a == MPID_ANY_SOURCE || b == MPID_ANY_SOURCE)
        return MATCH_YES;
    if (a == MPID_UNKNOWN || b == MPID_UNKNOWN)
        return MATCH_MAYBE;
    return a == b ? MATCH_YES : MATCH_NO;
}

enum likelihood match_comms(const struct comm_view *a, const struct comm_view *b)
{
    if (!comm_of(a) || !comm_of(b))
        return MATCH_MAYBE;
    return a->comm == b->comm ? MATCH_YES : MATCH_NO;
}

static enum likelihood least(enum likelihood a, enum likelihood b)
{
    return a < b ? a : b;
}

static enum likelihood match(const struct endpoint *a, const struct endpoint *b)
{
    return least(least(match_values(a->receiver, b->receiver), match_values(a->sender, b->sender)),
                 least(match_values(a->request->tag, b->request->tag),
                       match_comms(a->request->view, b->request->view)));
}

/* Raises `best` with the endpoints of one receiver whose senders are in a range. */
static enum likelihood search(const endpoint_array *endpoints, const struct endpoint *wanted,
                              int receiver, int lowest, int highest, enum likelihood best)
{
    size_t start = first_endpoint(endpoints, receiver, lowest);
    for (size_t i = start; i < endpoints->count && best != MATCH_YES; i++) {
        const struct endpoint *endpoint = &endpoints->items[i];
        if (endpoint->receiver != receiver || endpoint->sender > highest)
            break;
        if (i - start == MAX_TRIED)
            return MATCH_MAYBE;
        enum likelihood found = match(endpoint, wanted);
        best = found > best ? found : best;
    }
    return best;
}

enum likelihood find_match(const endpoint_array *endpoints, struct endpoint wanted)
{
    if (wanted.receiver < 0)
        return endpoints->count > 0 ? MATCH_MAYBE : MATCH_NO;
    enum likelihood best = MATCH_NO;
    const int receivers[] = {wanted.receiver, MPID_UNKNOWN};
    for (int i = 0; i < 2; i++) {
        best = search(endpoints, &wanted, receivers[i], INT_MIN, wanted.sender < 0 ? INT_MAX : -1,
                      best);
        if (wanted.sender >= 0)
            best = search(endpoints, &wanted, receivers[i], wanted.sender, wanted.sender, best);
    }
    return best;
}
