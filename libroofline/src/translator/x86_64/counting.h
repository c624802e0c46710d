/*
 * Emits the code that adds to the running thread's counters.
 *
 * Each block has a counter. Most blocks overwrite the flags somewhere, and just before that one
 * `add` counts them. A loop keeps the counter of its rounds in a register, and counts its side
 * exits, since stores would keep the loop's own, where they miss the cache, from overlapping.
 */
#ifndef ROOFLINE_X86_64_COUNTING_H
#define ROOFLINE_X86_64_COUNTING_H

#include "cost.h"
#include "trace_builder.h"

/* Marks the card of the trace's counters, with an instruction that can serve as its head. */
void emit_trace_mark(struct trace_builder *builder);

/* Marks a counter's card, in code that only `from` leads to, unless that has marked it. */
void emit_mark(struct emitter *code, counter_id counter, const struct translation *from);

/* Where the block that ends at `end` is best counted: before that instruction, or `end`. */
size_t counting_spot(const struct trace_builder *builder, size_t end);

/* The counter of the present block, up to `end`, with its card marked. */
counter_id add_block_counter(struct trace_builder *builder, size_t end);

/* Adds 1 to a counter whose card is marked. It changes `dead`, or for NONE the flags. */
void emit_count_marked(struct emitter *code, counter_id counter, ZydisRegister dead);

/* Counts the block up to `end`, before the next instruction. `dead` may be NONE. */
void emit_block_count(struct trace_builder *builder, size_t end, ZydisRegister dead);

/* Before a side exit from the middle of a block: counts only its part up to the next instruction.
 */
void emit_early_exit_count(struct trace_builder *builder);

/* Counts that the trace's last branch was not taken. `dead` may be NONE. */
void emit_fall_through_count(struct trace_builder *builder, ZydisRegister dead);

/* A bit for each lane. Those past the instruction's lanes may be set too. It changes no flag. */
void emit_read_mask(struct emitter *code, ZydisRegister to, const struct instruction *instruction,
                    struct elements elements);

/* These go before and after an instruction whose cost depends on its number of elements. */
void emit_elements_before(struct trace_builder *builder, counter_id *counter);
void emit_elements_after(struct trace_builder *builder, counter_id counter);

/* False if the loop leaves no register free to hold its counter. */
bool emit_hold_counter(struct trace_builder *builder);
void emit_count_round(struct trace_builder *builder);
/* Stores the counter, and leaves its register spilled and dead. */
void emit_release_counter(struct trace_builder *builder);

/* The trace is to poll the clients now and then, or to store its held counter, and doesn't yet. */
bool needs_poll(const struct trace_builder *builder);

/* Does nothing unless that is so, and the next instruction leaves room for it. */
void emit_poll(struct trace_builder *builder);
void emit_exit_of_poll(struct trace_builder *builder);

#endif
