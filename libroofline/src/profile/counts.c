#include "counts.h"

#include "clock.h"
#include "errors.h"
#include "flow_graph.h"
#include "output/mix_columns.h"
#include "setting.h"
#include "traffic/topology.h"
#include "traffic/traffic.h"
#include "traffic_rows.h"
#include "translator/client.h"

#include <string.h>

/* Another thread's look at the mappings takes well under this many milliseconds. */
enum { REFRESH_ATTEMPTS = 100 };

/* Why nothing is counted. Empty while the program is followed. */
static struct reason failure;

/* By the translator's index: the profile's entry for the same module. */
static const struct loaded_module *entries[MAX_MODULES];

struct table_writer {
    struct json_stream *out;
    const struct loaded_module *module;
    const struct module *translators;
};

void counts_start(void)
{
    traffic_open(setting_text(MACHINE_CACHES_VARIABLE), true);
    failure.text[0] = '\0';
    if (!translator_follow_program(&failure))
        ERROR_REPORT_ONCE("%s; the profile has times, but no counts", failure.text);
}

void counts_exempt_this_thread(void)
{
    /* The translator then knows the thread, and its work makes no forced region PARTIAL. */
    if (!failure.text[0] && translator_follow_program(&(struct reason){0}))
        translator_pause();
}

bool counts_pause(void)
{
    return translator_pause();
}

void counts_resume(void)
{
    translator_resume();
}

/* Modules */

static bool is_same_file(const struct loaded_module *entry, const struct module *module)
{
    return entry->bias == module->bias && span_holds(module->span, entry->code_start) &&
           entry->build_id_length == module->build_id_length &&
           memcmp(entry->build_id, module->build_id, entry->build_id_length) == 0;
}

/* The name decides only between copies of one file, since the translator's may be a link's. */
static const struct loaded_module *find_entry(const struct module *module)
{
    const struct loaded_module *found = modules_at(0);
    for (size_t i = 1; i < modules_count(); i++) {
        const struct loaded_module *entry = modules_at(i);
        if (is_same_file(entry, module) &&
            (!found->path || strcmp(basename(entry->path), basename(module->path)) == 0))
            found = entry;
    }
    return found;
}

static const struct loaded_module *entry_of(const struct module *module)
{
    bool is_known = module && module->index < MAX_MODULES && entries[module->index];
    return is_known ? entries[module->index] : modules_at(0);
}

static void match_modules(void)
{
    for (int attempt = 0; attempt < REFRESH_ATTEMPTS && !modules_refresh(); attempt++)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    for (const struct module *module = module_newest(); module; module = module->older)
        if (module->index < MAX_MODULES)
            entries[module->index] = find_entry(module);
}

static const struct loaded_module *entry_at(uintptr_t pc)
{
    return entry_of(module_at(pc));
}

static bool take_snapshot(void)
{
    bool is_whole = flow_graph_build();
    match_modules();
    if (is_whole && traffic_rows_build(entry_at))
        return true;
    counts_release();
    return false;
}

bool counts_gather(struct json_stream *out)
{
    bool has_counts = !failure.text[0] && take_snapshot();
    json_stream_start_list(out, "not_counted");
    if (failure.text[0])
        text_add_json_string(json_stream_item(out), failure.text);
    else if (!has_counts)
        text_add_json_string(json_stream_item(out), "there was no memory to gather the counts");
    if (translator_detach_reason())
        text_add_json_string(json_stream_item(out), translator_detach_reason());
    text_printf(json_stream_text(out), "], \"traffic\": %s", traffic_settings_json());
    return has_counts;
}

void counts_release(void)
{
    flow_graph_free();
    traffic_rows_free();
}

/* Tables */

static void write_names(struct text *json, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        text_printf(json, ", \"%s\"", names[i]);
    text_printf(json, "]");
}

void counts_write_columns(struct json_stream *out)
{
    struct text *json = json_stream_text(out);
    text_printf(json, ", \"edges\": [\"from\", \"to_module\", \"to\", \"kind\", \"count\"]");
    text_printf(json, ", \"blocks\": [\"offset\", \"size\", \"count\"");
    write_names(json, mix_column_names, MIX_COLUMN_COUNT);
    if (!traffic_is_on())
        return;
    text_printf(json, ", \"traffic\": [\"offset\"");
    write_names(json, traffic_columns, TRAFFIC_COLUMN_COUNT);
}

static void write_block(const struct flow_block *block, void *argument)
{
    const struct table_writer *writer = argument;
    uint64_t place[] = {block->address - writer->module->bias, block->size, block->count};
    uint64_t mix[MIX_COLUMN_COUNT] = {0};
    mix_add_to_columns(&block->mix, mix);
    json_stream_add_row(writer->out, place, sizeof place / sizeof *place);
    json_stream_add_row(writer->out, mix, MIX_COLUMN_COUNT);
}

static void write_edge(const struct flow_edge *edge, void *argument)
{
    const struct table_writer *writer = argument;
    bool stays_inside = writer->translators && span_holds(writer->translators->span, edge->to);
    const struct loaded_module *target = stays_inside ? writer->module : entry_at(edge->to);
    uint64_t row[] = {edge->from - writer->module->bias, target->index, edge->to - target->bias,
                      edge->kind, edge->count};
    json_stream_add_row(writer->out, row, sizeof row / sizeof *row);
}

static void write_blocks(struct table_writer *writer)
{
    flow_graph_visit_blocks(writer->translators, write_block, writer);
}

static void write_edges(struct table_writer *writer)
{
    flow_graph_visit_edges(writer->translators, write_edge, writer);
}

/* A library that was loaded twice is two modules to the translator, and generated code is none. */
static void write_table(struct table_writer *writer, const char *key,
                        void (*write_rows)(struct table_writer *))
{
    json_stream_start_list(writer->out, key);
    for (const struct module *module = module_newest();; module = module->older) {
        writer->translators = module;
        if (entry_of(module) == writer->module)
            write_rows(writer);
        if (!module)
            break;
    }
    text_printf(json_stream_text(writer->out), "]");
}

static void write_site(uintptr_t pc, const uint64_t columns[TRAFFIC_COLUMN_COUNT], void *argument)
{
    const struct table_writer *writer = argument;
    json_stream_add_row(writer->out, &(uint64_t){pc - writer->module->bias}, 1);
    json_stream_add_row(writer->out, columns, TRAFFIC_COLUMN_COUNT);
}

void counts_write_tables(struct json_stream *out, const struct loaded_module *module)
{
    struct table_writer writer = {.out = out, .module = module};
    write_table(&writer, "blocks", write_blocks);
    write_table(&writer, "edges", write_edges);
    if (!traffic_is_on())
        return;
    json_stream_start_list(out, "traffic");
    traffic_rows_visit(module, write_site, &writer);
    text_printf(json_stream_text(out), "]");
}
