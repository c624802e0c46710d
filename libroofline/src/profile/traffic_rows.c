#include "traffic_rows.h"

#include "hash_table.h"

#include <string.h>

struct row {
    uintptr_t pc;
    /* The module's previous row, as an index plus 1. */
    size_t older;
    uint64_t columns[TRAFFIC_COLUMN_COUNT];
};

static struct hash_table rows = {.key_size = sizeof(uintptr_t), .entry_size = sizeof(struct row)};
static size_t newest_of_module[MAX_MODULES];

static void add_to_row(uintptr_t pc, const uint64_t columns[TRAFFIC_COLUMN_COUNT], void *unused)
{
    (void)unused;
    struct row *row = hash_table_get(&rows, &pc);
    for (int i = 0; row && i < TRAFFIC_COLUMN_COUNT; i++)
        row->columns[i] += columns[i];
}

bool traffic_rows_build(const struct loaded_module *(*module_of)(uintptr_t pc))
{
    traffic_for_each_site(add_to_row, NULL);
    for (size_t i = 0; i < rows.count; i++) {
        struct row *row = hash_table_at(&rows, i);
        size_t *newest = &newest_of_module[module_of(row->pc)->index];
        row->older = *newest;
        *newest = i + 1;
    }
    return !rows.out_of_memory;
}

void traffic_rows_visit(const struct loaded_module *module, traffic_visitor *visit, void *argument)
{
    for (size_t next = newest_of_module[module->index]; next > 0;) {
        const struct row *row = hash_table_at(&rows, next - 1);
        visit(row->pc, row->columns, argument);
        next = row->older;
    }
}

void traffic_rows_free(void)
{
    hash_table_free(&rows);
    memset(newest_of_module, 0, sizeof newest_of_module);
}
