#include "flow_graph.h"

#include "hash_table.h"
#include "translator/client.h"

/* A counter that was above 0 when the snapshot was taken. */
struct reading {
    const struct counter *counter;
    uint64_t total;
};

struct site {
    const struct module *module;
    uintptr_t address;
};

/* An instruction with which a block starts. */
struct leader {
    struct site site;
    /* How often it was reached from the instruction before it, without a jump. */
    uint64_t fall_throughs;
};

enum part_kind { PART_RUNS, PART_ELEMENTS, PART_TARGET };

/* One count that belongs to a block. */
struct part {
    struct part_key {
        struct site site;
        /* Tells apart the versions of code that has changed. */
        uint64_t signature;
        uint64_t kind;
        /* The masked or repeated instruction's place in the block, or an indirect target. */
        uint64_t detail;
    } key;
    /* The block's instructions, in any one of the traces that hold them. */
    const struct trace *trace;
    uint16_t first, end;
    /* The module's previous part, as an index plus 1. */
    uint32_t older;
    uint64_t count;
};

struct module_parts {
    const struct module *module;
    size_t newest;
};

static struct hash_table readings = {.key_size = sizeof(void *),
                                     .entry_size = sizeof(struct reading)};
static struct hash_table leaders = {.key_size = sizeof(struct site),
                                    .entry_size = sizeof(struct leader)};
static struct hash_table parts = {.key_size = sizeof(struct part_key),
                                  .entry_size = sizeof(struct part)};
static struct hash_table modules = {.key_size = sizeof(void *),
                                    .entry_size = sizeof(struct module_parts)};

/* Leaders */

/* `index` may be one past the trace's last instruction. */
static struct site site_of(const struct trace *trace, size_t index)
{
    if (index < trace->instruction_count)
        return (struct site){trace->module, trace_address_of(trace, index)};
    return (struct site){trace->module, trace_address_of(trace, index - 1) +
                                            trace->instructions[index - 1].length};
}

static struct leader *add_leader(const struct trace *trace, size_t index)
{
    struct site site = site_of(trace, index);
    return hash_table_get(&leaders, &site);
}

static bool is_leader(const struct trace *trace, size_t index)
{
    struct site site = site_of(trace, index);
    return hash_table_find(&leaders, &site);
}

static void add_fall_throughs(const struct trace *trace, size_t index, uint64_t count)
{
    struct leader *leader = add_leader(trace, index);
    if (leader)
        leader->fall_throughs += count;
}

static void find_leaders(const struct counter *counter, uint64_t total)
{
    const struct trace *trace = counter->trace;
    add_leader(trace, 0);
    if (counter->kind == COUNTER_FALL_THROUGH)
        add_fall_throughs(trace, trace->instruction_count, total);
    if (counter->kind != COUNTER_RUNS && counter->kind != COUNTER_EDGE)
        return;
    add_leader(trace, counter->first);
    add_leader(trace, counter->end);
    for (size_t i = counter->first; i < counter->end; i++)
        if (i > 0 && trace->instructions[i - 1].flow != FLOW_ONWARD)
            add_fall_throughs(trace, i, total);
}

/* Parts */

static uint64_t signature_of(const struct trace *trace, size_t first, size_t end)
{
    uint64_t hash = 0;
    for (size_t i = first; i < end; i++) {
        const struct trace_instruction *one = &trace->instructions[i];
        const struct cost *cost = &one->cost;
        uint64_t work =
            (uint64_t)cost->fixed.flops << 48 | (uint64_t)cost->fixed.bytes_loaded << 32 |
            (uint64_t)cost->fixed.bytes_stored << 16 | (uint64_t)cost->kind << 8 | one->length;
        hash = (hash * 1000003 + work) * 1000003 + (uint32_t)one->distance;
    }
    return hash;
}

static void add_part(const struct trace *trace, size_t first, size_t end, enum part_kind kind,
                     uint64_t detail, uint64_t count)
{
    struct part_key key = {site_of(trace, first), signature_of(trace, first, end), kind, detail};
    struct module_parts *module = hash_table_get(&modules, &trace->module);
    struct part *part = module ? hash_table_get(&parts, &key) : NULL;
    if (part && !part->trace) {
        *part =
            (struct part){key, trace, (uint16_t)first, (uint16_t)end, (uint32_t)module->newest, 0};
        module->newest = parts.count;
    }
    if (part)
        part->count += count;
}

static size_t end_of_block(const struct trace *trace, size_t index)
{
    do
        index++;
    while (index < trace->instruction_count && !is_leader(trace, index));
    return index;
}

static void add_elements(const struct trace *trace, size_t index, uint64_t total)
{
    size_t first = index;
    while (first > 0 && !is_leader(trace, first))
        first--;
    add_part(trace, first, end_of_block(trace, index), PART_ELEMENTS, index - first, total);
}

static void cut_into_blocks(const struct counter *counter, uint64_t total)
{
    const struct trace *trace = counter->trace;
    if (counter->kind == COUNTER_ELEMENTS)
        add_elements(trace, counter->first, total);
    if (counter->kind != COUNTER_RUNS && counter->kind != COUNTER_EDGE)
        return;
    for (size_t first = counter->first, end; first < counter->end; first = end) {
        end = end_of_block(trace, first);
        add_part(trace, first, end, PART_RUNS, 0, total);
        if (counter->kind == COUNTER_EDGE && end == counter->end)
            add_part(trace, first, end, PART_TARGET, counter->target, total);
    }
}

bool flow_graph_build(void)
{
    /* Other threads go on counting, so each counter is read only once. */
    for (size_t number = 0, count = translator_counter_count(); number < count; number++) {
        const struct counter *counter = translator_counter(number);
        uint64_t total = translator_counter_total(number);
        struct reading *reading = total > 0 ? hash_table_get(&readings, &counter) : NULL;
        if (!reading)
            continue;
        reading->total = total;
        find_leaders(counter, total);
    }
    for (size_t i = 0; i < readings.count && !leaders.out_of_memory; i++) {
        const struct reading *reading = hash_table_at(&readings, i);
        cut_into_blocks(reading->counter, reading->total);
    }
    bool is_whole = !readings.out_of_memory && !leaders.out_of_memory && !parts.out_of_memory &&
                    !modules.out_of_memory;
    if (!is_whole)
        flow_graph_free();
    return is_whole;
}

void flow_graph_free(void)
{
    hash_table_free(&readings);
    hash_table_free(&leaders);
    hash_table_free(&parts);
    hash_table_free(&modules);
}

/* Visiting */

static const struct part *part_at(size_t index_plus_one)
{
    return index_plus_one ? hash_table_at(&parts, index_plus_one - 1) : NULL;
}

static const struct part *newest_part(const struct module *module)
{
    const struct module_parts *found = hash_table_find(&modules, &module);
    return found ? part_at(found->newest) : NULL;
}

void flow_graph_visit_blocks(const struct module *module,
                             void (*visit)(const struct flow_block *, void *), void *argument)
{
    for (const struct part *part = newest_part(module); part; part = part_at(part->older)) {
        const struct trace_instruction *instructions = part->trace->instructions;
        struct flow_block block = {.address = part->key.site.address,
                                   .size = site_of(part->trace, part->end).address -
                                           part->key.site.address,
                                   .count = part->key.kind == PART_RUNS ? part->count : 0};
        if (part->key.kind == PART_TARGET)
            continue;
        if (part->key.kind == PART_ELEMENTS)
            mix_add_elements(&block.mix, &instructions[part->first + part->key.detail].cost,
                             part->count);
        for (size_t i = part->first; block.count > 0 && i < part->end; i++)
            mix_add_runs(&block.mix, &instructions[i].cost, block.count);
        visit(&block, argument);
    }
}

/* How often the block went on to the code that follows it. A call is taken to return. */
static uint64_t onward_count(const struct part *part, enum flow flow)
{
    if (flow == FLOW_ONWARD || flow == FLOW_CALL || flow == FLOW_SYSCALL)
        return part->count;
    struct site next = site_of(part->trace, part->end);
    const struct leader *leader = flow == FLOW_BRANCH ? hash_table_find(&leaders, &next) : NULL;
    if (!leader)
        return 0;
    return leader->fall_throughs < part->count ? leader->fall_throughs : part->count;
}

void flow_graph_visit_edges(const struct module *module,
                            void (*visit)(const struct flow_edge *, void *), void *argument)
{
    for (const struct part *part = newest_part(module); part; part = part_at(part->older)) {
        const struct trace_instruction *last = &part->trace->instructions[part->end - 1];
        uintptr_t from = part->key.site.address;
        bool is_call = last->flow == FLOW_CALL;
        if (part->key.kind == PART_TARGET)
            visit(&(struct flow_edge){from, part->key.detail,
                                      is_call ? EDGE_CALL : EDGE_INDIRECT_JUMP, part->count},
                  argument);
        if (part->key.kind != PART_RUNS)
            continue;
        uint64_t onward = onward_count(part, last->flow);
        uint64_t taken = is_call ? part->count : part->count - onward;
        if (onward > 0)
            visit(&(struct flow_edge){from, site_of(part->trace, part->end).address, EDGE_FLOW,
                                      onward},
                  argument);
        if (last->is_direct && taken > 0)
            visit(&(struct flow_edge){from, trace_target_of(part->trace, part->end - 1U),
                                      is_call ? EDGE_CALL : EDGE_FLOW, taken},
                  argument);
    }
}
