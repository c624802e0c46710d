#include "trace_builder.h"

#include "fragment.h"
#include "head.h"
#include "translator/traces.h"

#include <string.h>

/* A line of the instruction cache. Most traces run only their first few dozen bytes. */
enum { TRACE_ALIGNMENT = 64 };

struct trace_builder *builder_begin(struct translation *translation,
                                    const struct superblock *superblock)
{
    static struct trace_builder builder;
    memset(&builder, 0, offsetof(struct trace_builder, points));
    builder.point_count = 0;
    builder.code = fragment_begin(TRACE_ALIGNMENT);
    builder.translation = translation;
    builder.trace = &translation->trace;
    builder.superblock = superblock;
    builder.spare = spare_register(superblock ? superblock->registers : 0);
    builder.is_counted =
        superblock && role_is_counted(translation->role, builder.trace->place.mode);
    builder.block_counter = NO_COUNTER;
    return &builder;
}

void builder_note_fault_point(struct trace_builder *builder, register_set spilled,
                              int stack_lowered)
{
    builder->code.failed |= builder->point_count == MAX_FAULT_POINTS;
    if (builder->code.failed)
        return;
    builder->points[builder->point_count++] = (struct fault_point){
        .offset = (uint32_t)builder->code.length,
        .too_early = builder->block_counter,
        .instead = NO_COUNTER,
        .first = (uint8_t)(builder->is_counted ? builder->block_start : builder->next),
        .instruction = (uint8_t)builder->next,
        .spilled = spilled | register_bit(builder->held),
        .stack_lowered = (uint8_t)stack_lowered,
    };
}

void builder_link(struct trace_builder *builder, struct forward_branch branch, struct place place)
{
    builder->links[builder->link_count++] = (struct link){branch, place};
}

void builder_go_to(struct trace_builder *builder, struct place place)
{
    builder->links[builder->link_count++] = emit_link(&builder->code, place);
}

void emit_client_exit(struct trace_builder *builder)
{
    emit_exit(&builder->code, EXIT_CLIENT, builder->trace->place, 0);
}

/* A link to a copy that exists needs no exit. Only the dispatcher can vouch for other code. */
static void finish_link(struct trace_builder *builder, struct link link)
{
    bool is_nearby =
        builder->superblock && span_holds(builder->superblock->stable_around, link.place.address);
    const struct trace_entry *to = is_nearby ? traces_find(link.place) : NULL;
    if (to)
        emit_aim(&builder->code, link.branch,
                 entry_after_marking(builder->translation->machine.card, to));
    else
        emit_exit_of_link(&builder->code, link);
}

bool builder_finish(struct trace_builder *builder)
{
    struct emitter *code = &builder->code;
    struct translation *translation = builder->translation;
    for (size_t i = 0; i < builder->link_count; i++)
        finish_link(builder, builder->links[i]);
    const struct superblock *superblock = builder->superblock;
    if (superblock && builder->link_count == 1 && !superblock->is_loop &&
        superblock->instructions[superblock->count - 1].flow != FLOW_BRANCH &&
        instruction_is_direct(&superblock->instructions[superblock->count - 1]))
        translation->only_link = (uint32_t)builder->links[0].branch.end;
    translation->suspect_exit = (uint32_t)code->length;
    emit_exit(code, EXIT_SUSPECT, builder->trace->place, 0);
    translation->head = code->address;
    translation->length = (uint32_t)code->length;
    head_note(translation, code);
    translation->points =
        cache_keep(builder->points, builder->point_count * sizeof *builder->points);
    translation->point_count = (uint16_t)builder->point_count;
    return translation->points && fragment_commit(code, translation);
}
