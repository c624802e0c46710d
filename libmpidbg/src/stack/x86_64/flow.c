#include "flow.h"

#include "array.h"
#include "plt.h"
#include "stack/module_file.h"
#include "transfer.h"

enum {
    /* MPICH inlines much of its device, which makes functions of some thousand instructions. */
    MAX_STEPS = 200000,
    MAX_BLOCKS = 1 << 13,
    BUCKET_COUNT = 2 * MAX_BLOCKS,
    MAX_TABLE_ENTRIES = 1024,
};

/* A basic block, with the state at its first instruction. */
struct block {
    mpid_address_t start;
    bool is_pending;
    struct state state;
};

struct flow {
    const struct modules *modules;
    const struct argument *arguments;
    const struct frame *frame;
    ZydisDecoder decoder;
    struct block *items;
    size_t count, capacity;
    /* A hash table of blocks by their start. Each holds an index counted from 1, or 0. */
    uint16_t buckets[BUCKET_COUNT];
    /* The function that the frame is in, and whether the analysis began there. */
    mpid_address_t goal_start, goal_end;
    bool began_in_goal;
    int steps_left;
    bool has_failed, has_reached;
    struct flow_result *result;
};

mpid_address_t flow_resolve(struct memory *memory, const struct argument arguments[],
                            const struct value *value)
{
    mpid_address_t address = (mpid_address_t)value->number;
    if (value->kind == VALUE_ARGUMENT && arguments[value->number].is_known)
        address = arguments[value->number].value;
    else if (value->kind != VALUE_ADDRESS)
        return 0;
    for (int i = 0; i < value->loads; i++)
        if (!MEMORY_READ(memory, address + (uint64_t)value->offsets[i], &address))
            return 0;
    return address;
}

static uint16_t *bucket_for(struct flow *flow, mpid_address_t start)
{
    size_t at = start * 40503 % BUCKET_COUNT;
    while (flow->buckets[at] && flow->items[flow->buckets[at] - 1].start != start)
        at = (at + 1) % BUCKET_COUNT;
    return &flow->buckets[at];
}

static void add_edge(struct flow *flow, mpid_address_t to, const struct state *state)
{
    uint16_t *bucket = bucket_for(flow, to);
    if (*bucket) {
        struct block *block = &flow->items[*bucket - 1];
        block->is_pending |= state_meet(&block->state, state);
    } else if (flow->count < MAX_BLOCKS && ARRAY_MAKE_ROOM(flow)) {
        flow->items[flow->count++] = (struct block){to, true, *state};
        *bucket = (uint16_t)flow->count;
    } else {
        flow->has_failed = true;
    }
}

static void add_table_edges(struct flow *flow, const struct module *module, mpid_address_t table,
                            const struct state *state)
{
    flow->has_failed |= state->compared == 0 || state->compared >= MAX_TABLE_ENTRIES;
    for (uint32_t i = 0; i <= state->compared && !flow->has_failed; i++) {
        int32_t entry;
        if (module_read(module, table + i * sizeof entry, &entry, sizeof entry))
            add_edge(flow, table + (uint64_t)entry, state);
        else
            flow->has_failed = true;
    }
}

static bool is_in_goal(const struct flow *flow, mpid_address_t address)
{
    return address >= flow->goal_start && address < flow->goal_end;
}

static void follow_jump(struct flow *flow, const struct module *module, const struct state *state,
                        const struct instruction *jump)
{
    struct value target = branch_target(state, jump);
    if (target.kind == VALUE_TABLE_TARGET) {
        add_table_edges(flow, module, (mpid_address_t)target.number, state);
        return;
    }
    const struct value *top = &state->registers[RSP];
    bool has_no_frame = top->kind == VALUE_STACK && top->number == ENTRY_STACK_OFFSET;
    mpid_address_t address = flow_resolve(flow->modules->memory, flow->arguments, &target);
    /* A jump to an unknown place is harmless only if it is a tail call. */
    if (!address)
        flow->has_failed |= !has_no_frame;
    else if (!has_no_frame || !flow->began_in_goal || is_in_goal(flow, address))
        add_edge(flow, address, state);
}

/* The code after a call that never returns belongs to other paths. */
static bool may_return(struct module *module, const struct instruction *call)
{
    mpid_address_t start, end;
    if (module_function_bounds(module, call->end - 1, &start, &end) && call->end == end)
        return false;
    mpid_address_t slot = call_target_before(module, call->end).slot;
    return !slot || !module_import_never_returns(module, slot);
}

static void record_if_goal(struct flow *flow, const struct state *state,
                           const struct instruction *instruction)
{
    const struct frame *frame = flow->frame;
    bool is_call = instruction->decoded.meta.category == ZYDIS_CATEGORY_CALL;
    if (frame->is_interrupted ? instruction->end - instruction->decoded.length != frame->pc
                              : !is_call || instruction->end != frame->pc)
        return;
    struct value callee = is_call ? branch_target(state, instruction) : (struct value){0};
    if (flow->has_reached) {
        state_meet(&flow->result->state, state);
        flow->result->callee = value_meet(flow->result->callee, callee);
    } else {
        *flow->result = (struct flow_result){*state, callee};
    }
    flow->has_reached = true;
}

/* Returns whether control may go on to the next instruction. */
static bool step(struct flow *flow, struct module *module, struct state *state,
                 const struct instruction *instruction)
{
    record_if_goal(flow, state, instruction);
    switch (instruction->decoded.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        state_forget_volatile(state);
        return may_return(module, instruction);
    case ZYDIS_CATEGORY_COND_BR:
        follow_jump(flow, module, state, instruction);
        return true;
    case ZYDIS_CATEGORY_UNCOND_BR:
        follow_jump(flow, module, state, instruction);
        return false;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_INTERRUPT:
        return false;
    default:
        transfer(state, instruction);
        return instruction->decoded.mnemonic != ZYDIS_MNEMONIC_UD2;
    }
}

static void walk_block(struct flow *flow, mpid_address_t address, struct state state)
{
    size_t size = 0;
    struct instruction instruction;
    struct module *module = module_at(flow->modules, address);
    const uint8_t *code = module_bytes(module, address, &size);
    while (code && flow->steps_left-- > 0 &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&flow->decoder, code, size, &instruction.decoded,
                                               instruction.operands))) {
        code += instruction.decoded.length;
        size -= instruction.decoded.length;
        instruction.end = address += instruction.decoded.length;
        if (!step(flow, module, &state, &instruction))
            return;
        if (*bucket_for(flow, address)) {
            add_edge(flow, address, &state);
            return;
        }
    }
    flow->has_failed = true;
}

/* Taking the lowest address first visits most blocks after all that lead to them. */
static struct block *next_pending(const struct flow *flow)
{
    struct block *next = NULL;
    for (struct block *block = flow->items; block < flow->items + flow->count; block++)
        if (block->is_pending && (!next || block->start < next->start))
            next = block;
    return next;
}

bool flow_analyse(const struct modules *modules, const struct argument arguments[],
                  mpid_address_t entry, const struct state *at_entry, const struct frame *frame,
                  struct flow_result *result)
{
    struct flow flow = {.modules = modules,
                        .arguments = arguments,
                        .frame = frame,
                        .steps_left = MAX_STEPS,
                        .result = result};
    if (!module_function_bounds(frame->module, frame_instruction(frame), &flow.goal_start,
                                &flow.goal_end))
        return false;
    flow.began_in_goal = is_in_goal(&flow, entry);
    ZydisDecoderInit(&flow.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    add_edge(&flow, entry, at_entry);
    for (struct block *block; !flow.has_failed && (block = next_pending(&flow));) {
        block->is_pending = false;
        walk_block(&flow, block->start, block->state);
    }
    free(flow.items);
    return flow.has_reached && !flow.has_failed;
}
