/* Writes the copy of the code at one place, and the few pieces that copy nothing. */
#include "blocks.h"
#include "cost.h"
#include "fragment.h"
#include "returns.h"
#include "source_check.h"
#include "transfer.h"
#include "translator/arch.h"

enum { MAX_ALTERNATIVES = 32, STUB_ALIGNMENT = 16 };

/* Describing */

static struct trace_instruction describe(const struct instruction *instruction, uintptr_t start)
{
    bool is_direct = instruction_is_direct(instruction);
    return (struct trace_instruction){
        .cost = instruction_cost(instruction),
        .offset = (uint16_t)(instruction->address - start),
        .length = instruction->decoded.length,
        .flow = instruction->flow,
        .is_direct = is_direct,
        .distance = is_direct ? (int32_t)instruction->decoded.raw.imm[0].value.s : 0,
    };
}

static bool describe_all(struct translation *translation, const struct superblock *superblock)
{
    struct trace_instruction *described = cache_allocate(superblock->count * sizeof *described);
    translation->source = cache_keep(superblock->bytes, superblock->length);
    if (!described || !translation->source)
        return false;
    for (size_t i = 0; i < superblock->count; i++)
        described[i] = describe(&superblock->instructions[i], translation->trace.place.address);
    translation->trace.instructions = described;
    translation->trace.instruction_count = superblock->count;
    translation->source_length = (uint16_t)superblock->length;
    translation->machine.ignores_flags = superblock_ignores_flags(superblock);
    translation->checks_itself = superblock->may_change;
    return true;
}

/* Copying */

/*
 * Code may change back and forth: GCC's trampolines to internal procedures take turns at one
 * address on the stack. Copying them anew at each turn would fill the cache.
 */
static bool is_alternative(const struct translation *earlier, const struct translation *later)
{
    return earlier && earlier->checks_itself && earlier->role == later->role &&
           earlier->source_length == later->source_length &&
           earlier->alternatives < MAX_ALTERNATIVES;
}

static void emit_copy_of_superblock(struct trace_builder *builder,
                                    const struct translation *earlier)
{
    struct translation *translation = builder->translation;
    if (translation->checks_itself) {
        emit_nops(&builder->code, NEAR_JUMP_BYTES);
        const struct translation *alternative =
            is_alternative(earlier, translation) ? earlier : NULL;
        translation->alternatives = alternative ? alternative->alternatives + 1 : 0;
        emit_source_check(builder, alternative);
    }
    copy_superblock(builder);
}

static void emit_change_of_mode(struct trace_builder *builder)
{
    struct place place = builder->trace->place;
    if (place.mode == MODE_RUNTIME) {
        emit_exit(&builder->code, EXIT_CALLBACK, (struct place){place.address, MODE_PROGRAM}, 0);
        return;
    }
    emit_runtime_entry(builder, REG(RSP));
    builder_go_to(builder, (struct place){place.address, MODE_RUNTIME});
}

static void emit_way_out(struct emitter *code)
{
    emit_constant(code, REG(RAX), (uintptr_t)gate_left);
    EMIT(code, JMP, in_register(REG(RAX)));
}

bool translate(struct translation *translation, const struct code_range *range,
               const struct translation *earlier)
{
    static struct superblock decoded;
    struct place place = translation->trace.place;
    bool changes_mode = role_mode(range->role, place.mode) != place.mode;
    bool copies = !changes_mode && place.address != (uintptr_t)gate_leave;
    if (copies && (!superblock_decode(&decoded, place.address, range) ||
                   !describe_all(translation, &decoded)))
        return false;
    struct trace_builder *builder = builder_begin(translation, copies ? &decoded : NULL);
    if (copies)
        emit_copy_of_superblock(builder, earlier);
    else if (changes_mode)
        emit_change_of_mode(builder);
    else
        emit_way_out(&builder->code);
    return builder_finish(builder);
}

/* Stubs */

uintptr_t stub_make(enum exit_kind kind, struct place place)
{
    struct emitter code = fragment_begin(STUB_ALIGNMENT);
    emit_exit(&code, kind, place, 0);
    return fragment_commit(&code, NULL) ? code.address : 0;
}

bool stubs_open(void)
{
    return exits_open() && returns_open();
}
