#include "inline_cache.h"

#include "counting.h"
#include "fragment.h"
#include "lookup.h"
#include "spill.h"
#include "transfer.h"
#include "translator/arch.h"

enum { TABLE_ENTRIES = UINT8_MAX + 1, PLT_HIT_BYTES = 24 };

/* No jump can go there, as its upper bits differ. */
#define NO_TARGET UINT64_C(0xa5a5a5a5a5a5a5a5)

struct inline_cache {
    struct branch_site site;
    ZydisRegister target;
    /* Of the room for its landing in line, and of the way to the dispatcher, which follows that. */
    uintptr_t landing, miss;
    /* In a PLT, of the quicker landing that comes first, and of its target. Else 0. */
    uintptr_t plt_hit, plt_target;
    struct edge *in_line;
    _Atomic uintptr_t *table;
};

/* Hash tables */

/* Functions are aligned, so their lowest bits say little. */
static uint8_t hash_of(uintptr_t target)
{
    return (uint8_t)(target * 9 >> 8);
}

/* The table is aligned to its size, so that the hash can replace the low bits of its address. */
static void emit_hashed_jump(struct emitter *code, const _Atomic uintptr_t *table,
                             ZydisRegister target)
{
    uintptr_t in_words = (uintptr_t)table / sizeof *table;
    emit_constant(code, REG(RCX), in_words);
    EMIT(code, LEA, in_register(REG(CX)), in_array(target, target, 8, 0));
    EMIT_BYTES(code, 0x88, 0xe9);                     /* mov cl, ch */
    EMIT_BYTES(code, 0xb5, (uint8_t)(in_words >> 8)); /* mov ch, its own bits */
    EMIT_BYTES(code, 0xff, 0x24, 0xcd, 0, 0, 0, 0);   /* jmp [rcx * 8] */
}

static _Atomic uintptr_t *allocate_table(void)
{
    const size_t size = TABLE_ENTRIES * sizeof(uintptr_t);
    return cache_allocate_aligned(size, size);
}

/* Emitting */

bool is_plt_jump(const struct module *module, const struct instruction *instruction)
{
    return module && instruction->flow == FLOW_JUMP && instruction_relative_operand(instruction) &&
           span_holds(module->plt_slots, instruction_relative_address(instruction));
}

static void emit_plt_landing(struct trace_builder *builder, const struct instruction *jump,
                             struct inline_cache *cache)
{
    struct emitter *code = &builder->code;
    ZydisRegister base = emit_can_copy(code, jump) ? REG(NONE) : REG(R11);
    if (base)
        emit_constant(code, base, instruction_relative_address(jump));
    builder_note_fault_point(builder, 0, 0);
    emit_load_target(code, jump, base, 0);
    EMIT_BYTES(code, 0x4c, 0x3b, 0x1d, 0, 0, 0, 0); /* cmp r11, [rip + distance] */
    struct forward_branch compared = {code->length, sizeof(int32_t)};
    struct forward_branch differs = emit_short_forward(code, ZYDIS_MNEMONIC_JNZ);
    cache->plt_hit = emit_here(code);
    emit_nops(code, PLT_HIT_BYTES);
    emit_alignment(code, sizeof(uint64_t));
    emit_arrival(code, compared);
    cache->plt_target = emit_here(code);
    emit_data(code, &(uint64_t){NO_TARGET}, sizeof(uint64_t));
    emit_arrival(code, differs);
}

/* A branch through a register can leave its target there, unless the lookup changes that one. */
static ZydisRegister register_for_target(const struct instruction *transfer)
{
    const ZydisDecodedOperand *operand = &transfer->operands[0];
    bool can_stay = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64 &&
                    operand->reg.value != REG(RCX) && operand->reg.value != REG(RSP);
    return can_stay ? operand->reg.value : REG(R11);
}

static void copy_load_of_target(struct trace_builder *builder, const struct instruction *transfer,
                                int lowered)
{
    struct emitter *code = &builder->code;
    ZydisRegister base = emit_can_copy(code, transfer) ? REG(NONE) : REG(RCX);
    if (base) {
        /* For a fault. */
        emit_spill(code, base);
        emit_constant(code, base, instruction_relative_address(transfer));
    }
    builder_note_fault_point(builder, register_bit(base), lowered);
    emit_load_target(code, transfer, base, lowered);
}

/* Returns how far the stack pointer is below the one that the target is to have. */
static int begin_lookup(struct trace_builder *builder, const struct instruction *transfer,
                        ZydisRegister target)
{
    int stack_change = transfer->flow == FLOW_CALL ? -(int)sizeof(uintptr_t) : 0;
    int lowered = emit_lookup_frame(builder, stack_change, target);
    if (target == REG(R11))
        copy_load_of_target(builder, transfer, lowered);
    if (transfer->flow == FLOW_CALL) {
        emit_constant(&builder->code, REG(RCX), instruction_end(transfer));
        emit_store_to_stack(&builder->code, lowered + stack_change, REG(RCX));
    }
    return lowered + stack_change;
}

static void emit_room_for_landing(struct emitter *code, struct inline_cache *cache, enum mode mode)
{
    emit_patch_site(code, 0, sizeof(uint64_t));
    cache->landing = emit_here(code);
    struct forward_branch is_empty = emit_forward(code, ZYDIS_MNEMONIC_JMP);
    emit_nops(code, (cache->site.is_counted ? COUNTED_LANDING_BYTES : UNCOUNTED_LANDING_BYTES) -
                        NEAR_JUMP_BYTES);
    emit_arrival(code, is_empty);
    cache->miss = emit_here(code);
    emit_miss(code, cache->target, EXIT_JUMP_MISSED, mode, (uintptr_t)cache);
}

static void emit_table_in_line(struct emitter *code, struct inline_cache *cache, enum mode mode)
{
    cache->table = allocate_table();
    code->failed |= !cache->table;
    if (code->failed)
        return;
    emit_hashed_jump(code, cache->table, cache->target);
    table_fill(cache->table, TABLE_ENTRIES, emit_here(code));
    emit_miss(code, cache->target, EXIT_JUMP_MISSED, mode, (uintptr_t)cache);
}

void copy_indirect(struct trace_builder *builder, const struct instruction *transfer)
{
    struct emitter *code = &builder->code;
    struct inline_cache *cache = cache_allocate(sizeof *cache);
    code->failed |= !cache;
    if (!cache)
        return;
    cache->site =
        (struct branch_site){.from = builder->translation,
                             .first = (uint8_t)builder->block_start,
                             .is_counted = builder->is_counted,
                             .is_by_name = instruction_relative_operand(transfer) != NULL};
    /* What the sampler reaches through its offset table is another library, working for it. */
    bool leaves_sampler = builder->translation->role == ROLE_SAMPLER && cache->site.is_by_name;
    if (!leaves_sampler && is_plt_jump(builder->trace->module, transfer))
        emit_plt_landing(builder, transfer, cache);
    cache->target = register_for_target(transfer);
    int stacked = begin_lookup(builder, transfer, cache->target);
    if (leaves_sampler) {
        EMIT(code, LEA, in_register(REG(RCX)), in_memory(REG(RSP), stacked));
        emit_runtime_entry(builder, REG(RCX));
    }
    enum mode mode = leaves_sampler ? MODE_RUNTIME : builder->trace->place.mode;
    /* A switch, or an interpreter's dispatch, is there to have many targets. */
    if (transfer->flow == FLOW_JUMP && !cache->site.is_by_name && builder->is_counted)
        emit_table_in_line(code, cache, mode);
    else
        emit_room_for_landing(code, cache, mode);
}

/* Filling */

static void fill_in_line(struct inline_cache *cache, struct edge *edge, struct hit hit)
{
    uint8_t bytes[COUNTED_LANDING_BYTES];
    struct emitter code = {
        .bytes = bytes, .capacity = cache->miss - cache->landing, .address = cache->landing};
    emit_landing(&code, hit, cache->miss);
    patch_over_jump(&code);
    cache->in_line = edge;
    if (!cache->plt_hit)
        return;
    /* This is written while nothing matches, and so before any thread can run it. */
    code = room_at(cache->plt_hit, PLT_HIT_BYTES);
    if (hit.counter != NO_COUNTER) {
        emit_mark(&code, hit.counter, hit.from);
        emit_count_marked(&code, hit.counter, REG(NONE));
    }
    emit_jump_to_copy(&code, hit);
    patch_word(cache->plt_target, edge->target);
}

static bool add_table(struct inline_cache *cache)
{
    _Atomic uintptr_t *table = allocate_table();
    if (!table)
        return false;
    table_fill(table, TABLE_ENTRIES, cache->miss);
    struct emitter code = fragment_begin(LANDING_ALIGNMENT);
    emit_hashed_jump(&code, table, cache->target);
    if (!fragment_commit(&code, cache->site.from))
        return false;
    cache->table = table;
    cache->in_line->is_cached = false;
    patch_jump(cache->landing, code.address);
    return true;
}

void lookup_add_edge(struct branch_site *site, struct edge *edge, const struct trace_entry *to)
{
    struct inline_cache *cache = (struct inline_cache *)site;
    struct hit hit = {site->from, edge->counter, to, cache->target};
    if (!cache->in_line && !cache->table)
        fill_in_line(cache, edge, hit);
    else if (cache->table || add_table(cache))
        table_add_landing(&cache->table[hash_of(edge->target)], hit);
    edge->is_cached = true;
}
