#include "print_call.h"

#include "answers/escape.h"
#include "answers/order.h"

#include <inttypes.h>

const char *const request_kind_names[] = {[MPID_REQUEST_OTHER] = "other",
                                          [MPID_REQUEST_SEND] = "send",
                                          [MPID_REQUEST_RECEIVE] = "receive",
                                          [MPID_REQUEST_COLLECTIVE] = "collective"};

void print_view(FILE *out, const struct comm_view *view)
{
    if (!view)
        fputs("comm ?", out);
    else if (view->name)
        print_for_terminal(out, view->name);
    else if (view->comm && view->comm->context >= 0)
        fprintf(out, "comm of context %" PRId64, view->comm->context);
    else
        fprintf(out, "comm %#" PRIx64, view->handle);
}

int compare_views(const struct comm_view *a, const struct comm_view *b)
{
    if (!a || !b)
        return COMPARE(a != NULL, b != NULL);
    if (a->name || b->name)
        return compare_texts(a->name, b->name);
    int64_t context = a->comm ? a->comm->context : MPID_UNKNOWN;
    ORDER_BY(COMPARE(context, b->comm ? b->comm->context : MPID_UNKNOWN));
    return context >= 0 ? 0 : COMPARE(a->handle, b->handle);
}

/* Prints as in "tag 7", "any tag" or "tag ?". */
static void print_value(FILE *out, const char *noun, int value)
{
    if (value >= 0)
        fprintf(out, "%s %d", noun, value);
    else if (value == MPID_ANY_SOURCE)
        fprintf(out, "any %s", noun);
    else if (value == VARIOUS)
        fprintf(out, "various %ss", noun);
    else
        fprintf(out, "%s %s", noun, value == MPID_PROC_NULL ? "MPI_PROC_NULL" : "?");
}

static void print_peer_and_tag(FILE *out, const struct request *request)
{
    print_value(out, request->kind == MPID_REQUEST_SEND ? "dest" : "source", request->peer);
    fputs(", ", out);
    print_value(out, "tag", request->tag);
    fputs(", ", out);
}

struct call call_or_poll(const struct rank *rank, const struct thread *thread)
{
    if (thread->call.name || !thread->polls_with)
        return thread->call;
    return (struct call){.name = thread->polls_with,
                         .kind = MPID_CALL_WAIT_ANY,
                         .is_poll = true,
                         .root = MPID_UNKNOWN,
                         .requests = rank->requests};
}

const struct request *leading_request(const struct call *call)
{
    const struct request *first = NULL;
    for (size_t i = 0; i < call->requests.count; i++) {
        const struct request *request = &call->requests.items[i];
        if (is_pending(request, MPID_REQUEST_RECEIVE))
            return request;
        if (!first && !(request->flags & MPID_REQUEST_INFO_COMPLETE))
            first = request;
    }
    return first;
}

static void print_awaited(FILE *out, const struct call *call)
{
    const struct request *request = leading_request(call);
    size_t pending = 0;
    for (size_t i = 0; i < call->requests.count; i++)
        pending += !(call->requests.items[i].flags & MPID_REQUEST_INFO_COMPLETE);
    if (!request)
        return;
    fputc('(', out);
    if (request->kind == MPID_REQUEST_SEND || request->kind == MPID_REQUEST_RECEIVE)
        print_peer_and_tag(out, request);
    else
        fputs(request->kind == MPID_REQUEST_COLLECTIVE ? "collective, " : "request ?, ", out);
    print_view(out, request->view);
    if (pending > 1)
        fprintf(out, "; %zu more", pending - 1);
    fputc(')', out);
}

void print_call(FILE *out, const struct call *call)
{
    print_for_terminal(out, call->name);
    if (call->kind == MPID_CALL_WAIT_ALL || call->kind == MPID_CALL_WAIT_ANY) {
        print_awaited(out, call);
        return;
    }
    if (!call->view && call->requests.count == 0)
        return;
    fputc('(', out);
    for (size_t i = 0; i < call->requests.count && i < 2; i++)
        print_peer_and_tag(out, &call->requests.items[i]);
    if (call->root != MPID_UNKNOWN) {
        print_value(out, "root", call->root);
        fputs(", ", out);
    }
    print_view(out, call->view);
    fputc(')', out);
}

static void print_comm_and_size(FILE *out, const struct request *request)
{
    fputs(", ", out);
    print_view(out, request->view);
    if (request->bytes >= 0)
        fprintf(out, ", %" PRId64 " byte%s", request->bytes, request->bytes == 1 ? "" : "s");
}

void print_message(FILE *out, int sender, int receiver, const struct request *message)
{
    print_value(out, "rank", sender);
    fprintf(out, " → rank %d, ", receiver);
    print_value(out, "tag", message->tag);
    print_comm_and_size(out, message);
}

void print_request(FILE *out, const struct request *request, bool is_message)
{
    static const char *const phrases[] = {[MPID_REQUEST_OTHER] = "request of another kind",
                                          [MPID_REQUEST_SEND] = "send to ",
                                          [MPID_REQUEST_RECEIVE] = "receive from ",
                                          [MPID_REQUEST_COLLECTIVE] = "nonblocking collective"};
    fputs(is_message ? "unexpected message from " : phrases[request->kind], out);
    if (is_message || request->kind == MPID_REQUEST_SEND || request->kind == MPID_REQUEST_RECEIVE) {
        print_value(out, "rank", request->peer);
        fputs(", ", out);
        if (request->flags & MPID_REQUEST_INFO_INTERNAL)
            fputs("for a collective", out);
        else
            print_value(out, "tag", request->tag);
    }
    print_comm_and_size(out, request);
    if (request->flags & MPID_REQUEST_INFO_COMPLETE)
        fputs(request->flags & MPID_REQUEST_INFO_PERSISTENT ? ", not active" : ", complete", out);
    else if (request->flags & MPID_REQUEST_INFO_MATCHED)
        fputs(", in flight", out);
}

void print_json_number(FILE *out, const char *key, int64_t number)
{
    if (number <= MPID_UNKNOWN)
        fprintf(out, ", \"%s\": null", key);
    else
        fprintf(out, ", \"%s\": %" PRId64, key, number);
}

void print_json_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, ", \"%s\": ", key);
    print_json_string(out, text);
}

void print_json_flag(FILE *out, const char *key, bool flag)
{
    fprintf(out, ", \"%s\": %s", key, flag ? "true" : "false");
}

void print_json_view(FILE *out, const struct comm_view *view)
{
    if (view && !view->name)
        fprintf(out, ", \"comm\": \"%#" PRIx64 "\"", view->handle);
    else
        print_json_text(out, "comm", view ? view->name : NULL);
}
