/* A trace while it is written: its code, how far it has got, and its loose ends. */
#ifndef ROOFLINE_X86_64_TRACE_BUILDER_H
#define ROOFLINE_X86_64_TRACE_BUILDER_H

#include "exit.h"
#include "superblock.h"
#include "translator/translation.h"

enum { MAX_LINKS = MAX_SUPERBLOCK_BRANCHES + 1, MAX_FAULT_POINTS = 1024 };

struct trace_builder {
    struct emitter code;
    struct translation *translation;
    const struct trace *trace;
    /* NULL where nothing is copied. */
    const struct superblock *superblock;
    /* The index of the instruction that is to be copied next. */
    size_t next;
    /* The register to spill, which the trace uses little or not at all. */
    ZydisRegister spare;

    bool is_counted;
    /* A client adds code to it. */
    bool is_instrumented;
    /* The first instruction that the present block's counter covers. */
    size_t block_start;
    /* That counter once the block has added to it, and NO_COUNTER before. */
    counter_id block_counter;
    /* The card that has last been marked on the way here, or 0. */
    size_t marked_card;
    /* The register in which a loop keeps its counter, or NONE. */
    ZydisRegister held;
    /* The branch to the clients' poll, whose end is 0 if there is none, and where it stands. */
    struct forward_branch poll;
    struct place poll_place;

    struct link links[MAX_LINKS];
    size_t link_count;
    struct fault_point points[MAX_FAULT_POINTS];
    size_t point_count;
};

/* There is one builder at a time, as the cache is locked. */
struct trace_builder *builder_begin(struct translation *translation,
                                    const struct superblock *superblock);

/* What is emitted next stands for the instruction `next`, and may fault. */
void builder_note_fault_point(struct trace_builder *builder, register_set spilled,
                              int stack_lowered);

/* Makes a branch that has just been emitted lead to the copy of `place`. */
void builder_link(struct trace_builder *builder, struct forward_branch branch, struct place place);

/* Emits a jump to the copy of `place`. */
void builder_go_to(struct trace_builder *builder, struct place place);

/* For a client's instrument_trace: leads to its on_exit, and from there to the trace's start. */
void emit_client_exit(struct trace_builder *builder);

/* Emits the exits of the links, and commits the trace. False if the cache is full. */
bool builder_finish(struct trace_builder *builder);

#endif
