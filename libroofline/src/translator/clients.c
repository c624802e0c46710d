#include "clients.h"

#include "context.h"

enum { MAX_CLIENTS = 4, STORAGE_ALIGNMENT = 64 };

static struct client *clients[MAX_CLIENTS];
static atomic_size_t client_count;
static size_t storage_used;
static bool any_polls;

/* Adding */

static bool add(struct client *client)
{
    if (client->storage_offset != 0)
        return true;
    size_t size = client->storage_bytes + -client->storage_bytes % STORAGE_ALIGNMENT;
    if (client_count == MAX_CLIENTS || size > CLIENTS_STORAGE_BYTES - storage_used)
        return false;
    client->storage_offset = offsetof(struct context, storage) + storage_used;
    storage_used += size;
    any_polls |= client->on_poll != NULL;
    clients[client_count] = client;
    client_count++;
    return true;
}

bool translator_add_client(struct client *client)
{
    static struct lock lock;
    if (client->storage_offset != 0)
        return true;
    lock_take(&lock);
    bool is_added = add(client);
    lock_release(&lock);
    return is_added;
}

bool clients_poll(void)
{
    return any_polls;
}

/* Calling */

#define CALL_HOOKS(hook, ...)                                                                      \
    for (size_t i = 0; i < client_count; i++)                                                      \
        if (clients[i]->hook)                                                                      \
    clients[i]->hook(__VA_ARGS__)

bool clients_instrument_trace(struct trace_builder *builder)
{
    bool any = false;
    for (size_t i = 0; i < client_count; i++)
        any |= clients[i]->instrument_trace && clients[i]->instrument_trace(builder);
    return any;
}

void clients_instrument_instruction(struct trace_builder *builder, const struct instruction *next)
{
    CALL_HOOKS(instrument_instruction, builder, next);
}

void clients_on_exit(struct context *context)
{
    CALL_HOOKS(on_exit, context);
}

void clients_on_poll(struct context *context, const struct trace *trace)
{
    CALL_HOOKS(on_poll, context, trace);
}

void clients_on_fault(struct context *context, const struct trace *trace, size_t instruction)
{
    CALL_HOOKS(on_fault, context, trace, instruction);
}

void clients_on_count(struct context *context, const struct counter *counter, int64_t count)
{
    CALL_HOOKS(on_count, context, counter, count);
}

void clients_on_thread_start(struct context *context)
{
    CALL_HOOKS(on_thread_start, context);
}

void clients_on_thread_end(struct context *context)
{
    CALL_HOOKS(on_thread_end, context);
}

void clients_on_process_end(struct context *context)
{
    CALL_HOOKS(on_process_end, context);
}

void clients_on_page_faults(long count)
{
    CALL_HOOKS(on_page_faults, count);
}
