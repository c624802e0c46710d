/* Calls a hook of every client that has it. client.h says when each is called. */
#ifndef ROOFLINE_TRANSLATOR_CLIENTS_H
#define ROOFLINE_TRANSLATOR_CLIENTS_H

#include "translator/client.h"

/* True if any of them does. */
bool clients_instrument_trace(struct trace_builder *builder);
void clients_instrument_instruction(struct trace_builder *builder, const struct instruction *next);
void clients_on_exit(struct context *context);
void clients_on_poll(struct context *context, const struct trace *trace);
void clients_on_fault(struct context *context, const struct trace *trace, size_t instruction);
void clients_on_count(struct context *context, const struct counter *counter, int64_t count);
void clients_on_thread_start(struct context *context);
void clients_on_thread_end(struct context *context);
void clients_on_process_end(struct context *context);
void clients_on_page_faults(long count);

/* True if any client polls. */
bool clients_poll(void);

#endif
