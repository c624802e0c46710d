#include "tables.h"

#include "backends/backend.h"

#include <string.h>

/* That many datatypes take over 4 GB. A damaged size can't make going through a table slow. */
enum { MAX_TABLE_SIZE = 1 << 23 };

static bool is_table(const struct ompi_table *table)
{
    return table->size > 0 && table->size <= MAX_TABLE_SIZE && table->size <= table->max_size &&
           table->block_size > 0 && table->lowest_free >= 0 && table->lowest_free <= table->size &&
           table->free_count >= 0 && table->free_count <= table->size && table->free_bits != 0 &&
           table->entries != 0;
}

bool ompi_read_table(struct memory *memory, mpid_address_t address, struct ompi_table *table)
{
    return MEMORY_READ(memory, address, table) && is_table(table);
}

mpid_address_t ompi_table_entry(struct memory *memory, const struct ompi_table *table,
                                uint64_t index)
{
    mpid_address_t entry;
    bool is_read = index < (uint64_t)table->size &&
                   MEMORY_READ(memory, table->entries + index * sizeof entry, &entry);
    return is_read ? entry : 0;
}

/* Gathering candidates */

struct scan_results {
    struct candidates tables, classes;
};

static void look_at(void *data, const unsigned char *bytes, mpid_address_t address)
{
    struct scan_results *found = data;
    struct ompi_object object;
    struct ompi_class class;
    memcpy(&object, bytes, sizeof object);
    memcpy(&class, bytes, sizeof class);
    if (class.object_size == sizeof(struct ompi_datatype) && class.name && class.parent)
        candidates_add(&found->classes, address);
    if (object.class == 0 || object.references != 1)
        return;
    for (size_t at = TABLE_OFFSET; at <= TABLE_OFFSET + LONGER_MUTEX; at += LONGER_MUTEX) {
        struct ompi_table table;
        memcpy(&table, bytes + at, sizeof table);
        if (is_table(&table))
            candidates_add(&found->tables, address + at);
    }
}

/* Checking them */

static const struct known_type {
    int32_t fortran_handle;
    int64_t size, extent;
    const char *name;
} known_types[] = {
    {34, 1, 1, "MPI_CHAR"},         {39, 4, 4, "MPI_INT"},       {46, 8, 8, "MPI_DOUBLE"},
    {49, 12, 16, "MPI_DOUBLE_INT"}, {53, 6, 8, "MPI_SHORT_INT"},
};

/* Checks each field that queries rely on. Gives the class of the predefined types. */
static bool holds_known_types(struct memory *memory, const struct ompi_table *table,
                              mpid_address_t *base_class)
{
    bool names_fit = false;
    for (size_t i = 0; i < sizeof known_types / sizeof *known_types; i++) {
        const struct known_type *known = &known_types[i];
        struct ompi_datatype type;
        mpid_address_t address = ompi_table_entry(memory, table, (uint64_t)known->fortran_handle);
        if (address == 0 || !MEMORY_READ(memory, address, &type) ||
            type.fortran_handle != known->fortran_handle || !(type.flags & TYPE_PREDEFINED) ||
            type.size != known->size || type.lb != 0 || type.ub != known->extent ||
            type.true_lb != 0 || type.true_ub < known->size || type.arguments != 0)
            return false;
        /* A program may rename some of them. */
        names_fit |= strncmp(type.name, known->name, sizeof type.name) == 0;
        *base_class = type.object.class;
    }
    return names_fit;
}

static bool take(struct memory *memory, mpid_address_t table, mpid_address_t class_address,
                 struct ompi_tables *tables)
{
    mpid_address_t base_class;
    struct ompi_class class;
    tables->types_address = table;
    tables->type_class = class_address;
    return ompi_read_table(memory, table, &tables->types) &&
           holds_known_types(memory, &tables->types, &base_class) &&
           MEMORY_READ(memory, class_address, &class) && class.parent == base_class;
}

bool ompi_refresh_tables(struct memory *memory, struct ompi_tables *tables)
{
    return take(memory, tables->types_address, tables->type_class, tables);
}

static int explain_absence(struct memory *memory, const char *module)
{
    enum { NOT_STARTED, STARTED, INITIALISED };
    const struct target *target = memory->target;
    mpid_address_t address;
    int32_t state;
    if (!target_find_symbol(target, module, "ompi_mpi_state", &address) ||
        !MEMORY_READ(memory, address, &state))
        return ERROR(MPID_ERR_NOT_INITIALIZED,
                     "%s is before MPI_Init or after MPI_Finalize, or else %s doesn't have the "
                     "layout of Open MPI 4.1 or 5",
                     target->name, module);
    if (state == INITIALISED)
        return ERROR(MPID_ERR_UNSUPPORTED,
                     "the datatypes in %s don't have the layout of Open MPI 4.1 or 5: it is "
                     "another version or a debug build, or its memory is damaged",
                     module);
    return state == NOT_STARTED ? before_init(target) : outside_init(target);
}

/* Other MPIs have a libmpi too, but only Open MPI has it beside its portability layer. */
static const char *find_library(const struct module_ranges *ranges)
{
    const char *library = NULL;
    bool has_opal = false;
    for (size_t i = 0; i < ranges->count; i++) {
        const char *file = module_file_name(ranges->items[i].module);
        has_opal |= strstr(file, "open-pal") != NULL;
        if (strncmp(file, "libmpi.", strlen("libmpi.")) == 0)
            library = ranges->items[i].module;
    }
    return has_opal ? library : NULL;
}

int ompi_find_tables(struct memory *memory, const struct module_ranges *ranges,
                     struct ompi_tables *tables)
{
    enum { WINDOW = TABLE_OFFSET + LONGER_MUTEX + sizeof(struct ompi_table) };
    const char *module = find_library(ranges);
    if (!module)
        return MPID_ERR_NO_MPI;
    struct scan_results found = {0};
    struct scan scan = {memory, look_at, &found, WINDOW, MAX_SCAN_BYTES, false};
    scan_module(&scan, ranges, module);
    tables->all = found.tables;
    for (int t = 0; t < found.tables.count; t++)
        for (int c = 0; c < found.classes.count; c++)
            if (take(memory, found.tables.addresses[t], found.classes.addresses[c], tables))
                return MPID_SUCCESS;
    return scan.missed_memory ? data_missing(memory->target, module)
                              : explain_absence(memory, module);
}
