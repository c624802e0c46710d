/*
 * describe PID|CORE [FORTRAN_REQUEST]: prints as JSON what libmpidbg says of the threads, calls and
 * queues, or of one request.
 */
#include "text.h"

#include <mpidbg/mpidbg.h>

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static struct text out;
static mpid_process_handle_t *process;

static void add_string(const char *key, const char *value)
{
    text_printf(&out, "\"%s\": ", key);
    text_add_json_string(&out, value);
    text_printf(&out, ", ");
}

static void add_number(const char *key, int64_t value)
{
    text_printf(&out, "\"%s\": %" PRId64 ", ", key, value);
}

static void open_with(const char *key, char bracket)
{
    if (key)
        text_printf(&out, "\"%s\": ", key);
    text_printf(&out, "%c", bracket);
}

static void close_with(char bracket)
{
    if (out.data[out.length - 1] == ' ')
        out.length -= 2;
    text_printf(&out, "%c, ", bracket);
}

/* Puts the error in the place of what failed. */
static bool succeeds(const char *key, int error)
{
    if (error)
        add_string(key, mpid_last_error());
    return !error;
}

static void add_comm(mpid_address_t handle)
{
    mpid_comm_handle_t *comm = NULL;
    char *name = NULL;
    int64_t context;
    if (handle && !mpid_comm_query(process, handle, MPID_TYPE_LANG_C, &comm) &&
        !mpid_comm_query_basic(comm, &name, NULL, NULL, NULL, NULL, NULL) &&
        !mpid_comm_query_context(comm, &context))
        add_number("context", context);
    add_string("comm", handle && !name ? mpid_last_error() : name);
    mpid_free(name);
    mpid_comm_handle_free(comm);
}

static void add_datatype(mpid_address_t handle)
{
    mpid_type_handle_t *type = NULL;
    const char *name = NULL;
    if (handle && (mpid_type_query(process, handle, MPID_TYPE_LANG_C, &type) ||
                   mpid_type_query_standard_name(type, &name)))
        name = mpid_last_error();
    add_string("datatype", name);
    mpid_type_handle_free(type);
}

static void add_envelope(const mpid_envelope_t *envelope)
{
    add_comm(envelope->comm);
    add_number("peer", envelope->peer);
    add_number("tag", envelope->tag);
    add_number("bytes", envelope->bytes);
}

static void add_requests(const mpid_address_t handles[], int64_t count, int language)
{
    static const char *const kinds[] = {"other", "send", "receive", "collective"};
    open_with("requests", '[');
    for (int64_t i = 0; i < count; i++) {
        mpid_request_handle_t *request = NULL;
        enum mpid_request_kind kind;
        enum mpid_request_info_bitmap_t flags;
        mpid_envelope_t envelope;
        mpid_address_t completion;
        open_with(NULL, '{');
        if (succeeds("error", mpid_request_query(process, handles[i], language, &request)) &&
            succeeds("error", mpid_request_query_basic(request, &kind, &flags, &envelope, NULL))) {
            add_string("kind", kinds[kind]);
            add_number("flags", flags);
            add_envelope(&envelope);
            if (!mpid_request_query_completion(request, &completion))
                add_number("completion", (int64_t)completion);
        }
        mpid_request_handle_free(request);
        close_with('}');
    }
    close_with(']');
}

static void add_call(int64_t thread)
{
    mpid_call_t *call = NULL;
    if (!succeeds("call", mpid_thread_query_call(process, thread, &call)) || !call)
        return;
    open_with("call", '{');
    add_string("name", call->name);
    add_number("kind", call->kind);
    add_number("is_poll", call->is_poll);
    add_number("return_address", (int64_t)call->return_address);
    add_number("caller_frame", call->caller_frame);
    add_comm(call->comm);
    add_number("dest", call->dest);
    add_number("send_tag", call->send_tag);
    add_number("source", call->source);
    add_number("receive_tag", call->receive_tag);
    add_number("root", call->root);
    add_number("count", call->count);
    add_datatype(call->datatype);
    if (call->num_requests != MPID_UNKNOWN)
        add_requests(call->requests, call->num_requests, MPID_TYPE_LANG_C);
    close_with('}');
    mpid_free(call);
}

static void add_stack(int64_t thread)
{
    mpid_frame_t *frames;
    int64_t count;
    enum mpid_stack_info_bitmap_t flags;
    if (!succeeds("frames", mpid_thread_query_stack(process, thread, &frames, &count, &flags)))
        return;
    add_number("flags", flags);
    open_with("frames", '[');
    for (const mpid_frame_t *frame = frames; frame < frames + count; frame++) {
        open_with(NULL, '{');
        add_number("address", (int64_t)frame->address);
        add_string("module", frame->module);
        add_number("offset", (int64_t)frame->offset);
        add_string("function", frame->function);
        add_string("file", frame->file);
        add_number("line", frame->line);
        add_number("flags", frame->flags);
        close_with('}');
    }
    close_with(']');
    mpid_free(frames);
}

static void add_threads(void)
{
    int64_t *threads, count;
    if (!succeeds("threads", mpid_thread_list(process, &threads, &count)))
        return;
    open_with("threads", '[');
    for (int64_t i = 0; i < count; i++) {
        open_with(NULL, '{');
        add_number("id", threads[i]);
        add_stack(threads[i]);
        add_call(threads[i]);
        close_with('}');
    }
    close_with(']');
    mpid_free(threads);
}

static void add_queues(void)
{
    mpid_address_t *handles = NULL;
    mpid_message_t *messages;
    int64_t count;
    if (succeeds("requests", mpid_request_list(process, &handles, &count)))
        add_requests(handles, count, MPID_TYPE_LANG_C);
    mpid_free(handles);
    if (!succeeds("messages", mpid_message_list(process, &messages, &count)))
        return;
    open_with("messages", '[');
    for (int64_t i = 0; i < count; i++) {
        open_with(NULL, '{');
        add_envelope(&messages[i].envelope);
        add_number("is_internal", messages[i].is_internal);
        close_with('}');
    }
    close_with(']');
    mpid_free(messages);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    char *end;
    int pid = (int)strtol(argv[1], &end, 10);
    open_with(NULL, '{');
    if (succeeds("error", *end ? mpid_process_open_core(argv[1], &process)
                               : mpid_process_attach(pid, &process))) {
        add_string("limitation", mpid_call_limitation(process));
        add_threads();
        if (argc > 2)
            add_requests(&(mpid_address_t){(uint64_t)strtoll(argv[2], NULL, 10)}, 1,
                         MPID_TYPE_LANG_FORTRAN);
        else
            add_queues();
    }
    mpid_process_free(process);
    close_with('}');
    out.length -= 2;
    bool is_written = text_write(&out, STDOUT_FILENO);
    text_free(&out);
    return !is_written;
}
