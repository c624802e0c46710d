#include "returns.h"

#include "counting.h"
#include "fragment.h"
#include "lookup.h"
#include "translator/arch.h"
#include "translator/context.h"
#include "translator/linux/page_faults.h"

enum { TABLE_ENTRIES = UINT16_MAX + 1 };

/* The tables */

/* Each is aligned to its size, so that a target's low bits can replace those of its address. */
static _Atomic uintptr_t (*tables)[TABLE_ENTRIES];

static uintptr_t table_in_words(enum mode mode)
{
    return (uintptr_t)tables[mode] / sizeof(uintptr_t);
}

bool returns_open(void)
{
    struct space space;
    if (!space_open(&space, MODE_COUNT * sizeof *tables) || space.start % sizeof *tables != 0)
        return false;
    tables = at_address(space.start);
    prefault(space.start, space.size, true);
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        struct emitter code = fragment_begin(LANDING_ALIGNMENT);
        emit_miss(&code, REG(R11), EXIT_RETURN_MISSED, mode, 0);
        if (!fragment_commit(&code, NULL))
            return false;
        table_fill(tables[mode], TABLE_ENTRIES, code.address);
    }
    return true;
}

void lookup_choose_mode(struct context *context, enum mode mode)
{
    context->machine.return_table = table_in_words(mode);
}

/* RCX holds what table_in_words() gives. */
static void emit_jump_through_table(struct emitter *code)
{
    EMIT_BYTES(code, 0x66, 0x44, 0x89, 0xd9);       /* mov cx, r11w */
    EMIT_BYTES(code, 0xff, 0x24, 0xcd, 0, 0, 0, 0); /* jmp [rcx * 8] */
}

static void emit_lookup(struct emitter *code, enum mode mode)
{
    emit_constant(code, REG(RCX), table_in_words(mode));
    emit_jump_through_table(code);
}

/* A runtime returns to the program once the stack is back where the program called it. */
static void emit_lookup_in_runtime(struct emitter *code, int lowered)
{
    /* The difference between the two, without the flags. */
    emit_load(code, REG(RCX), offsetof(struct context, runtime.stack));
    EMIT_BYTES(code, 0x48, 0xf7, 0xd1);       /* not rcx */
    EMIT_BYTES(code, 0x48, 0x8d, 0x8c, 0x0c); /* lea rcx, [rsp + rcx + what follows] */
    emit_data(code, &(int32_t){lowered + 1}, sizeof(int32_t));
    struct forward_branch leaves_runtime = emit_branch_if_rcx_is_zero(code);
    emit_lookup(code, MODE_RUNTIME);
    emit_arrival(code, leaves_runtime);
    emit_load(code, REG(RCX), offsetof(struct machine_context, return_table));
    emit_jump_through_table(code);
}

static void copy_without_prediction(struct trace_builder *builder, int popped)
{
    int lowered = emit_lookup_frame(builder, popped, REG(R11));
    builder_note_fault_point(builder, 0, lowered);
    emit_load_from_stack(&builder->code, REG(R11), lowered);
    if (builder->is_counted && builder->block_counter == NO_COUNTER)
        emit_block_count(builder, builder->next + 1, REG(RCX));
    if (builder->trace->place.mode == MODE_RUNTIME)
        emit_lookup_in_runtime(&builder->code, lowered);
    else
        emit_lookup(&builder->code, builder->trace->place.mode);
}

/*
 * The comparison in line. RCX waits in the last word of the red zone, which signals leave alone,
 * and which is outside the caller's. The code is a comparison, a lookup for other addresses, a hit,
 * and a first miss. The comparison is written at that first miss, and is a jump to it until then.
 */

enum { COMPARISON_BYTES = 24, HIT_BYTES = 15, COUNT_BYTES = 23 };

struct return_site {
    const struct translation *from;
    uintptr_t comparison, hit;
    /* Of the return's block, unless that has been counted before. */
    counter_id counter;
    bool has_missed;
};

/* Completes the frame of a lookup, whose first word RCX has filled. */
static void emit_rest_of_frame(struct emitter *code, const struct return_site *site)
{
    if (site->counter != NO_COUNTER)
        emit_count_marked(code, site->counter, REG(RCX));
    emit_add(code, REG(RSP), -RED_ZONE_BYTES);
    emit_push(code, REG(R11));
    emit_load_from_stack(code, REG(R11), RED_ZONE_BYTES + sizeof(uintptr_t));
}

static void copy_with_prediction(struct trace_builder *builder)
{
    struct emitter *code = &builder->code;
    enum mode mode = builder->trace->place.mode;
    struct return_site *site = cache_allocate(sizeof *site);
    code->failed |= !site;
    if (!site)
        return;
    site->from = builder->translation;
    bool counts = builder->is_counted && builder->block_counter == NO_COUNTER;
    site->counter = counts ? add_block_counter(builder, builder->next + 1) : NO_COUNTER;
    builder_note_fault_point(builder, 0, 0);
    emit_store_to_stack(code, -RED_ZONE_BYTES, REG(RCX));
    emit_patch_site(code, 0, sizeof(uint64_t));
    site->comparison = emit_here(code);
    struct forward_branch first_time = emit_forward(code, ZYDIS_MNEMONIC_JMP);
    emit_nops(code, COMPARISON_BYTES - NEAR_JUMP_BYTES);
    emit_rest_of_frame(code, site);
    emit_lookup(code, mode);
    site->hit = emit_here(code);
    emit_nops(code, HIT_BYTES + (counts ? COUNT_BYTES : 0));
    emit_arrival(code, first_time);
    emit_rest_of_frame(code, site);
    emit_miss(code, REG(R11), EXIT_RETURN_MISSED, mode, (uintptr_t)site);
}

void copy_return(struct trace_builder *builder, const struct instruction *transfer)
{
    int arguments_bytes = (int)transfer->decoded.raw.imm[0].value.u;
    if (arguments_bytes > 0 || builder->trace->place.mode == MODE_RUNTIME)
        copy_without_prediction(builder, (int)sizeof(uintptr_t) + arguments_bytes);
    else
        copy_with_prediction(builder);
}

/* Filling */

static bool fits_32_bits(int64_t value)
{
    return value == (int32_t)value;
}

/* Finds two numbers of 32 bits for which bswap(address + low) + high is 0. Most addresses have. */
static bool split_address(uintptr_t address, int32_t *low, int32_t *high)
{
    for (int64_t rest = 0; rest >= -1; rest--) {
        int64_t first = rest - (int32_t)address;
        int64_t second = (int64_t)-__builtin_bswap64(address + (uint64_t)first);
        *low = (int32_t)first;
        *high = (int32_t)second;
        if (fits_32_bits(first) && fits_32_bits(second))
            return true;
    }
    return false;
}

static bool predict(struct return_site *site, const struct trace_entry *to)
{
    uintptr_t comparison = site->comparison, others = comparison + COMPARISON_BYTES;
    /* Two threads may have missed at once. */
    if (site->has_missed)
        return false;
    site->has_missed = true;
    int32_t low, high;
    if (!split_address(to->place.address, &low, &high)) {
        patch_jump(comparison, others);
        return false;
    }
    struct emitter code = room_at(site->hit, HIT_BYTES + COUNT_BYTES);
    if (site->counter != NO_COUNTER)
        emit_count_marked(&code, site->counter, dead_at(to));
    emit_load_from_stack(&code, REG(RCX), -RED_ZONE_BYTES);
    emit_add(&code, REG(RSP), sizeof(uintptr_t));
    emit_jump_to_copy(&code, (struct hit){site->from, site->counter, to, REG(NONE)});

    code = room_at(comparison + NEAR_JUMP_BYTES, COMPARISON_BYTES - NEAR_JUMP_BYTES);
    emit_add(&code, REG(RCX), low);
    if (high != 0) {
        EMIT_BYTES(&code, 0x48, 0x0f, 0xc9); /* bswap rcx */
        emit_add(&code, REG(RCX), high);
    }
    emit_aim(&code, emit_branch_if_rcx_is_zero(&code), site->hit);
    emit_nops(&code, code.capacity - code.length);
    /* mov rcx, [rsp + 0] */
    patch_instruction(comparison, (const uint8_t[NEAR_JUMP_BYTES]){0x48, 0x8b, 0x4c, 0x24, 0});
    return true;
}

void lookup_add_return(uintptr_t exit_detail, const struct trace_entry *to)
{
    if (!exit_detail || !predict(at_address(exit_detail), to))
        table_add_landing(&tables[to->place.mode][to->place.address % TABLE_ENTRIES],
                          (struct hit){NULL, NO_COUNTER, to, REG(R11)});
}
