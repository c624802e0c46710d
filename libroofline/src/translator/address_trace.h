/*
 * Emits code that writes the address of each memory operand to a buffer of the running thread.
 *
 * Operands at a constant address, or at a constant distance from the stack pointer, are left out:
 * they stay in L1. The added code changes no register or flag, and can't fault.
 */
#ifndef ROOFLINE_TRANSLATOR_ADDRESS_TRACE_H
#define ROOFLINE_TRANSLATOR_ADDRESS_TRACE_H

#include "translator/client.h"

enum operand_shape {
    SHAPE_WHOLE,
    /* A mask chooses among its lanes. */
    SHAPE_MASKED,
    /* As many lanes from the first as the mask has bits: a compress or an expand. */
    SHAPE_PACKED,
    /* Each lane has an index: a gather or a scatter. */
    SHAPE_INDEXED,
    /* A repeated string instruction. `is_written` is about its destination. */
    SHAPE_STRING,
};

struct traced_operand {
    /* Of the instruction, and of the trace's first. */
    uintptr_t pc, trace_pc;
    /* Of one lane or element, unless the shape is SHAPE_WHOLE. */
    uint16_t bytes;
    uint8_t shape;
    uint8_t lanes, index_bytes, scale;
    bool is_written, is_non_temporal;
};

struct access_record {
    uint64_t address;
    uint32_t operand;
    /* The room of so many records after this one holds its details. */
    uint32_t detail_count;
};

/* Those of SHAPE_INDEXED. SHAPE_MASKED and SHAPE_PACKED have only the mask. */
struct lane_details {
    uint64_t mask, unused;
    union {
        int32_t narrow[16];
        int64_t wide[8];
    } indexes;
};

enum { STRING_SOURCE, STRING_DESTINATION };

/* Its cursors. One that the instruction doesn't use has not moved. */
struct string_details {
    uint64_t before[2], after[2];
};

/* A thread tests for a full buffer only as it enters a trace, so one trace's records may follow. */
enum { FULL_RECORD_COUNT = 2048, MAX_RECORDS_OF_A_TRACE = 256 * 6 };

/* A zeroed one is full of records for operand 0. */
struct address_buffer {
    struct access_record records[FULL_RECORD_COUNT + MAX_RECORDS_OF_A_TRACE];
    /* In bytes from where the buffer is full, so that one of its bytes tells whether it is. */
    int64_t cursor;
};

static inline size_t address_buffer_count(const struct address_buffer *buffer)
{
    return (size_t)(FULL_RECORD_COUNT + buffer->cursor / (int64_t)sizeof *buffer->records);
}

static inline void address_buffer_empty(struct address_buffer *buffer)
{
    buffer->cursor = -FULL_RECORD_COUNT * (int64_t)sizeof *buffer->records;
}

/* Gives the number that the operand's records are to have. */
typedef uint32_t operand_numberer(const struct traced_operand *operand);

/*
 * For a client's two hooks. The buffer is at `buffer_offset` in the context. A thread that finds it
 * full takes the client's exit, where the client must empty it.
 */
bool address_trace_begin(struct trace_builder *builder, size_t buffer_offset,
                         operand_numberer *number);
void address_trace_instruction(struct trace_builder *builder, const struct instruction *next);

#endif
