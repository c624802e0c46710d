#include "lookup.h"

#include "counting.h"
#include "fragment.h"
#include "spill.h"
#include "translator/arch.h"
#include "translator/context.h"
#include "translator/linux/space.h"

enum {
    LANDING_ALIGNMENT = 16,
    RETURN_ENTRIES = UINT16_MAX + 1,
    SITE_ENTRIES = UINT8_MAX + 1,
    /* Room for what emit_hit() writes. */
    COUNTED_HIT_BYTES = 56,
    UNCOUNTED_HIT_BYTES = 23,
};

/* No jump can go there, as its upper bits differ. */
#define NO_TARGET UINT64_C(0xa5a5a5a5a5a5a5a5)

/* Landings */

static void emit_hit(struct emitter *code, counter_id counter, uintptr_t copy)
{
    if (counter != NO_COUNTER)
        emit_count_anywhere(code, counter, REG(RCX));
    emit_restore_pair(code);
    emit_jump(code, ZYDIS_MNEMONIC_JMP, copy);
}

static void emit_miss(struct emitter *code, enum exit_kind kind, enum mode mode, uintptr_t detail)
{
    emit_store(code, offsetof(struct context, target), REG(R11));
    emit_restore_pair(code);
    emit_exit(code, kind, (struct place){0, mode}, detail);
}

/* Puts a landing at the head of an entry's chain, unless the cache is full. */
static void add_landing(_Atomic uintptr_t *entry, counter_id counter, const struct trace_entry *to)
{
    struct emitter code = fragment_begin(LANDING_ALIGNMENT);
    struct forward_branch is_ours = emit_branch_if_r11_is(&code, to->place.address);
    emit_jump(&code, ZYDIS_MNEMONIC_JMP, *entry);
    emit_arrival(&code, is_ours);
    emit_hit(&code, counter, to->entry_pc);
    if (fragment_commit(&code, to->latest))
        *entry = code.address;
}

static void fill(_Atomic uintptr_t *entries, size_t count, uintptr_t miss)
{
    for (size_t i = 0; i < count; i++)
        atomic_init(&entries[i], miss);
}

/* Returns */

/* Each table is aligned to its size, so that a target's low bits can replace those of its base. */
static _Atomic uintptr_t (*return_tables)[RETURN_ENTRIES];

static uintptr_t return_table_in_words(enum mode mode)
{
    return (uintptr_t)return_tables[mode] / sizeof(uintptr_t);
}

bool lookup_open(void)
{
    struct space space;
    size_t size = MODE_COUNT * sizeof *return_tables;
    if (!space_open(&space, size) || space.start % sizeof *return_tables != 0)
        return false;
    return_tables = at_address(space.start);
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        struct emitter code = fragment_begin(LANDING_ALIGNMENT);
        emit_miss(&code, EXIT_RETURN_MISSED, mode, 0);
        if (!fragment_commit(&code, NULL))
            return false;
        fill(return_tables[mode], RETURN_ENTRIES, code.address);
    }
    return true;
}

static void emit_jump_through_table(struct emitter *code)
{
    EMIT_BYTES(code, 0x66, 0x44, 0x89, 0xd9);       /* mov cx, r11w */
    EMIT_BYTES(code, 0xff, 0x24, 0xcd, 0, 0, 0, 0); /* jmp [rcx * 8] */
}

void emit_return_lookup(struct emitter *code, enum mode mode)
{
    emit_constant(code, REG(RCX), return_table_in_words(mode));
    emit_jump_through_table(code);
}

void emit_return_lookup_to_program(struct emitter *code)
{
    emit_load(code, REG(RCX), offsetof(struct machine_context, return_table));
    emit_jump_through_table(code);
}

void lookup_choose_mode(struct context *context, enum mode mode)
{
    context->machine.return_table = return_table_in_words(mode);
}

void lookup_add_return(const struct trace_entry *to)
{
    add_landing(&return_tables[to->place.mode][to->place.address % RETURN_ENTRIES], NO_COUNTER, to);
}

/* Jumps and calls */

struct inline_cache {
    struct branch_site site;
    /* Of its comparison, of what follows a match, and of the way to the dispatcher. */
    uintptr_t comparison, hit, miss;
    struct edge *in_line;
    _Atomic uintptr_t *table;
};

void emit_inline_cache(struct trace_builder *builder, enum mode mode, bool is_by_name)
{
    struct emitter *code = &builder->code;
    struct inline_cache *cache = cache_allocate(sizeof *cache);
    code->failed |= !cache;
    if (!cache)
        return;
    cache->site = (struct branch_site){.from = builder->translation,
                                       .first = (uint8_t)builder->block_start,
                                       .is_counted = builder->is_counted,
                                       .is_by_name = is_by_name};
    emit_patch_site(code, 0, COMPARED_VALUE_OFFSET + sizeof(uint64_t));
    cache->comparison = emit_here(code);
    struct forward_branch matches = emit_branch_if_r11_is(code, NO_TARGET);
    struct forward_branch differs = emit_forward(code, ZYDIS_MNEMONIC_JMP);
    emit_arrival(code, matches);
    cache->hit = emit_here(code);
    emit_nops(code, builder->is_counted ? COUNTED_HIT_BYTES : UNCOUNTED_HIT_BYTES);
    emit_arrival(code, differs);
    cache->miss = emit_here(code);
    emit_miss(code, EXIT_JUMP_MISSED, mode, (uintptr_t)cache);
}

/* The hit is written while nothing matches, and so before any thread can run it. */
static void fill_in_line(struct inline_cache *cache, struct edge *edge, uintptr_t copy)
{
    struct emitter code = {.bytes = cache_writable(cache->hit),
                           .capacity = cache->miss - cache->hit,
                           .address = cache->hit};
    emit_hit(&code, edge->counter, copy);
    atomic_thread_fence(memory_order_release);
    patch_word(cache->comparison + COMPARED_VALUE_OFFSET, -edge->target);
    cache->in_line = edge;
}

/* Functions are aligned, so their lowest bits say little. */
static size_t site_hash(uintptr_t target)
{
    return target / 16 % SITE_ENTRIES;
}

static bool add_table(struct inline_cache *cache)
{
    _Atomic uintptr_t *table = cache_allocate(SITE_ENTRIES * sizeof *table);
    if (!table)
        return false;
    fill(table, SITE_ENTRIES, cache->miss);
    struct emitter code = fragment_begin(LANDING_ALIGNMENT);
    emit_store(&code, offsetof(struct context, target), REG(R11));
    EMIT(&code, LEA, in_register(REG(ECX)), in_array(REG(R11), REG(R11), 1, 0));
    EMIT(&code, LEA, in_register(REG(ECX)), in_array(REG(NONE), REG(RCX), 8, 0));
    EMIT(&code, MOVZX, in_register(REG(ECX)), in_register(REG(CH)));
    emit_constant(&code, REG(R11), (uintptr_t)table);
    EMIT(&code, MOV, in_register(REG(RCX)), in_array(REG(R11), REG(RCX), sizeof *table, 0));
    emit_load(&code, REG(R11), offsetof(struct context, target));
    EMIT(&code, JMP, in_register(REG(RCX)));
    if (!fragment_commit(&code, cache->site.from))
        return false;
    cache->table = table;
    cache->in_line->is_cached = false;
    patch_jump(cache->comparison, code.address);
    return true;
}

void lookup_add_edge(struct branch_site *site, struct edge *edge, const struct trace_entry *to)
{
    struct inline_cache *cache = (struct inline_cache *)site;
    if (!cache->in_line)
        fill_in_line(cache, edge, to->entry_pc);
    else if (cache->table || add_table(cache))
        add_landing(&cache->table[site_hash(edge->target)], edge->counter, to);
    edge->is_cached = true;
}
