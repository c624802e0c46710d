#include "questions.h"

#include "fuzz.h"

#include <inttypes.h>

/* So that one input is quick, however much it claims to hold. */
enum { MAX_HANDLES = 48, MAX_ARGUMENTS = 64, MAX_DEPTH = 2, MAX_RANGES = 32, COPIES = 3 };

#define SUCCEEDS(call) succeeds(call, #call)

static bool succeeds(int result, const char *call)
{
    if (result == MPID_SUCCESS)
        return true;
    REQUIRE(result > 0 && mpid_last_error()[0] != '\0');
    TELL("error %d in %.30s\n", result, call);
    return false;
}

/* Types */

static void ask_for_basics(mpid_type_handle_t *type)
{
    char *name;
    const char *standard_name;
    enum mpid_type_info_bitmap_t flags;
    mpid_keyvalue_pair_t *extras;
    int64_t size, extent, lb, ub, true_lb, true_ub;
    if (SUCCEEDS(mpid_type_query_basic(type, &name, &flags, &size, &extent, NULL, NULL, NULL, NULL,
                                       &extras))) {
        TELL("type \"%s\" %#x of %" PRId64 " in %" PRId64 "\n", name, flags, size, extent);
        mpid_free(name);
        mpid_free(extras);
    }
    if (SUCCEEDS(mpid_type_query_bounds(type, &lb, &ub, &true_lb, &true_ub)))
        TELL("bounds %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", lb, ub, true_lb, true_ub);
    SUCCEEDS(mpid_type_query_standard_name(type, &standard_name));
}

static void ask_for_constructor(mpid_type_handle_t *type)
{
    mpid_dict_item *items;
    if (!SUCCEEDS(mpid_type_query_constructor(type, &items)))
        return;
    for (const mpid_dict_item *item = items; item->attr != mpid_attr_end; item++) {
        uint64_t sum = 0;
        for (int i = 0; i < item->len; i++)
            sum += ((const uint64_t *)item->value)[i];
        REQUIRE(mpid_attr_name(item->attr) != NULL);
        TELL("%s sums to %" PRIu64 "\n", mpid_attr_name(item->attr), sum);
    }
    mpid_free(items);
}

static void ask_about_tree(mpid_type_handle_t *type, int depth)
{
    int64_t integers[MAX_ARGUMENTS], addresses[MAX_ARGUMENTS], part_count;
    mpid_type_handle_t *parts[MAX_ARGUMENTS];
    ask_for_basics(type);
    ask_for_constructor(type);
    if (depth == MAX_DEPTH || !SUCCEEDS(mpid_type_query_envelope(type, NULL, NULL, &part_count)) ||
        part_count == 0 ||
        !SUCCEEDS(mpid_type_query_combiner(type, MAX_ARGUMENTS, MAX_ARGUMENTS, MAX_ARGUMENTS,
                                           integers, addresses, NULL, parts)))
        return;
    for (int64_t i = 0; i < part_count; i++) {
        ask_about_tree(parts[i], depth + 1);
        mpid_type_handle_free(parts[i]);
    }
}

/* Type maps */

static void ask_for_ranges(const mpid_typemap_t *map)
{
    mpid_byte_range_t *ranges;
    int64_t count;
    if (!SUCCEEDS(mpid_typemap_query_ranges(map, COPIES, MAX_RANGES, &ranges, &count)))
        return;
    REQUIRE(count <= MAX_RANGES);
    for (int64_t i = 0; i < count; i++)
        REQUIRE(ranges[i].start < ranges[i].end && ranges[i].times >= 0 &&
                (i == 0 || ranges[i].start == ranges[i - 1].end));
    mpid_free(ranges);
}

void ask_about_map(const mpid_typemap_t *map, const mpid_typemap_t *other)
{
    mpid_totals_t totals;
    mpid_element_t last;
    mpid_match_t match;
    if (!SUCCEEDS(mpid_typemap_query_totals(map, COPIES, &totals)))
        return;
    TELL("map of %" PRId64 " elements\n", totals.elements);
    if (totals.elements > 0 &&
        SUCCEEDS(mpid_typemap_query_element(map, totals.elements - 1, &last)) && last.size > 0)
        REQUIRE(totals.start <= last.offset && last.offset < totals.end);
    ask_for_ranges(map);
    if (SUCCEEDS(mpid_typemap_match(map, COPIES, map, COPIES, &match)))
        REQUIRE(match.verdict == MPID_MATCH_EXACT);
    if (other)
        SUCCEEDS(mpid_typemap_match(map, COPIES, other, 1, &match));
}

static void ask_about_types(mpid_process_handle_t *process)
{
    mpid_address_t *handles = NULL;
    mpid_typemap_t *map, *previous = NULL;
    int64_t count = 0;
    SUCCEEDS(mpid_type_list(process, &handles, &count));
    for (int64_t i = 0; i < count && i < MAX_HANDLES; i++) {
        mpid_type_handle_t *type;
        if (!SUCCEEDS(mpid_type_query(process, handles[i], MPID_TYPE_LANG_C, &type)))
            continue;
        ask_about_tree(type, 0);
        if (SUCCEEDS(mpid_type_query_typemap(type, &map))) {
            ask_about_map(map, previous);
            mpid_typemap_free(previous);
            previous = map;
        }
        mpid_type_handle_free(type);
    }
    mpid_typemap_free(previous);
    mpid_free(handles);
}

/* Communicators */

static int64_t sum_of(const int numbers[], int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += (int64_t)numbers[i] * (i % 7 + 1);
    return sum;
}

static void ask_about_comm(mpid_comm_handle_t *comm)
{
    char *name;
    mpid_topology_t *shape;
    int rank, size, remote_size, *local, *remote;
    if (SUCCEEDS(mpid_comm_query_basic(comm, &name, NULL, &rank, &size, NULL, NULL))) {
        TELL("communicator \"%s\": %d of %d\n", name, rank, size);
        REQUIRE(0 <= rank && rank < size);
        mpid_free(name);
    }
    if (SUCCEEDS(mpid_comm_query_procs(comm, &size, &local, &remote_size, &remote))) {
        int64_t sum = sum_of(local, size) + sum_of(remote, remote_size);
        TELL("members sum to %" PRId64 "\n", sum);
        mpid_free(local);
        mpid_free(remote);
    }
    if (SUCCEEDS(mpid_comm_query_topo(comm, &shape))) {
        int64_t sum = sum_of(shape->dims, shape->ndims) + sum_of(shape->periods, shape->ndims) +
                      sum_of(shape->coords, shape->ndims) + shape->indegree + shape->outdegree;
        TELL("topology %d sums to %" PRId64 "\n", shape->kind, sum);
        mpid_free(shape);
    }
}

static void ask_about_comms(mpid_process_handle_t *process)
{
    mpid_address_t *handles = NULL;
    int64_t count = 0;
    SUCCEEDS(mpid_comm_list(process, &handles, &count));
    for (int64_t i = 0; i < count && i < MAX_HANDLES; i++) {
        mpid_comm_handle_t *comm;
        if (!SUCCEEDS(mpid_comm_query(process, handles[i], MPID_TYPE_LANG_C, &comm)))
            continue;
        ask_about_comm(comm);
        mpid_comm_handle_free(comm);
    }
    mpid_free(handles);
}

/* Requests and messages */

static void tell_envelope(const char *noun, const mpid_envelope_t *envelope, unsigned flags)
{
    REQUIRE(envelope->peer >= MPID_UNKNOWN && envelope->tag >= MPID_UNKNOWN &&
            (envelope->bytes >= 0 || envelope->bytes == MPID_UNKNOWN));
    TELL("%s with %d, tag %d, %" PRId64 " bytes, in %#" PRIx64 ", %#x\n", noun, envelope->peer,
         envelope->tag, envelope->bytes, envelope->comm, flags);
}

static void ask_about_requests(mpid_process_handle_t *process, const mpid_address_t handles[],
                               int64_t count)
{
    for (int64_t i = 0; i < count && i < MAX_HANDLES; i++) {
        mpid_request_handle_t *request;
        enum mpid_request_info_bitmap_t flags;
        mpid_envelope_t envelope;
        if (!SUCCEEDS(mpid_request_query(process, handles[i], MPID_TYPE_LANG_C, &request)))
            continue;
        if (SUCCEEDS(mpid_request_query_basic(request, NULL, &flags, &envelope, NULL)))
            tell_envelope("request", &envelope, flags);
        mpid_request_query_completion(request, NULL);
        mpid_request_handle_free(request);
    }
}

static void ask_about_queues(mpid_process_handle_t *process)
{
    mpid_address_t *handles = NULL;
    mpid_message_t *messages = NULL;
    int64_t count = 0;
    if (SUCCEEDS(mpid_request_list(process, &handles, &count)))
        ask_about_requests(process, handles, count);
    if (SUCCEEDS(mpid_message_list(process, &messages, &count)))
        for (int64_t i = 0; i < count; i++)
            tell_envelope("message", &messages[i].envelope, (unsigned)messages[i].is_internal);
    mpid_free(handles);
    mpid_free(messages);
}

/* Threads */

static void ask_about_thread(mpid_process_handle_t *process, int64_t thread)
{
    mpid_frame_t *frames;
    mpid_call_t *call = NULL;
    int64_t count;
    if (!SUCCEEDS(mpid_thread_query_stack(process, thread, &frames, &count, NULL)))
        return;
    REQUIRE(count > 0);
    if (SUCCEEDS(mpid_thread_query_call(process, thread, &call)) && call) {
        REQUIRE(call->caller_frame > 0 && call->caller_frame < count);
        const char *caller = frames[call->caller_frame].function;
        TELL("call of %s from %s, tag %d\n", call->name ? call->name : "?", caller ? caller : "?",
             call->receive_tag);
        ask_about_requests(process, call->requests, call->num_requests);
    }
    mpid_free(call);
    mpid_free(frames);
}

static void ask_about_threads(mpid_process_handle_t *process)
{
    enum { MAX_THREADS = 4 };
    int64_t *threads = NULL, count = 0;
    SUCCEEDS(mpid_thread_list(process, &threads, &count));
    for (int64_t i = 0; i < count && i < MAX_THREADS; i++)
        ask_about_thread(process, threads[i]);
    mpid_free(threads);
}

/* These tell nothing, so that a seed need not hold every predefined type. */
static void ask_by_name_and_number(mpid_process_handle_t *process)
{
    mpid_type_query_predefined_map(process, NULL, NULL);
    mpid_type_query_by_name(process, "no such name", NULL);
    mpid_type_query(process, 39, MPID_TYPE_LANG_FORTRAN, NULL);
    mpid_comm_query_by_name(process, "grid", NULL);
    mpid_comm_query(process, 3, MPID_TYPE_LANG_FORTRAN, NULL);
    mpid_request_query(process, 1, MPID_TYPE_LANG_FORTRAN, NULL);
}

void ask_everything(mpid_process_handle_t *process)
{
    ask_about_threads(process);
    if (!SUCCEEDS(mpid_process_query_mpi(process, NULL, NULL)))
        return;
    ask_about_types(process);
    mpid_process_drop_caches(process);
    ask_about_comms(process);
    ask_about_queues(process);
    ask_by_name_and_number(process);
}
