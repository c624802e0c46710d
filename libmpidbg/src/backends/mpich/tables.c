#include "tables.h"

#include "backends/backend.h"
#include "backends/scan.h"
#include "product.h"

#include <string.h>

/* Places that look like each of the three things to be found, in one module. */
struct search {
    struct memory *memory;
    const char *module;
    bool missed_memory;
    /* MPI_CHAR among the builtins, MPI_FLOAT_INT among the direct objects, and their allocator. */
    struct candidates chars, pairs, allocators;
};

/* Gathering candidates */

static void look_at(void *data, const unsigned char *bytes, mpid_address_t address)
{
    struct search *search = data;
    /* The start of a datatype: enough to pass over a variable that merely holds its handle. */
    struct {
        uint32_t handle;
        int32_t references;
        int64_t size;
    } object;
    struct allocator allocator;
    memcpy(&object, bytes, sizeof object);
    if (object.handle == HANDLE_CHAR && object.size == 1)
        candidates_add(&search->chars, address);
    else if (object.handle == datatype_handle(PLACE_DIRECT, 0) && object.size == 8 &&
             object.references > 0)
        candidates_add(&search->pairs, address);
    else if (allocator_decode(bytes, KIND_DATATYPE, &allocator))
        candidates_add(&search->allocators, address);
}

static bool find_symbol(const struct search *search, const char *name, mpid_address_t *address)
{
    return target_find_symbol(search->memory->target, search->module, name, address);
}

static void take_places(struct search *search, const struct mpich_pool *types)
{
    candidates_add(&search->allocators, types->allocator);
    candidates_add(&search->pairs, types->direct);
    candidates_add(&search->chars,
                   types->builtins + (uint64_t)BUILTIN_INDEX(HANDLE_CHAR) * types->stride);
}

static bool take_symbols(struct search *search)
{
    mpid_address_t allocator_address, direct, builtins;
    struct allocator allocator;
    if (!find_symbol(search, "MPIR_Datatype_mem", &allocator_address) ||
        !find_symbol(search, "MPIR_Datatype_direct", &direct) ||
        !find_symbol(search, "MPIR_Datatype_builtin", &builtins) ||
        !allocator_read(search->memory, allocator_address, KIND_DATATYPE, &allocator))
        return false;
    allocator.pool.direct = direct;
    allocator.pool.builtins = builtins;
    take_places(search, &allocator.pool);
    return true;
}

/* Checking them */

struct known_type {
    uint32_t handle;
    int64_t size, extent;
    const char *name;
};

static const struct known_type known_builtins[] = {
    {HANDLE_CHAR, 1, 1, "MPI_CHAR"},
    {HANDLE_INT, 4, 4, "MPI_INT"},
    {HANDLE_DOUBLE, 8, 8, "MPI_DOUBLE"},
    {0},
};

/* MPI_LONG_DOUBLE_INT is left out, since a build may lack it. */
static const struct known_type known_pairs[] = {
    {0x8c000000, 8, 8, "MPI_FLOAT_INT"},
    {0x8c000001, 12, 16, "MPI_DOUBLE_INT"},
    {0x8c000002, 12, 16, "MPI_LONG_INT"},
    {0x8c000003, 6, 8, "MPI_SHORT_INT"},
    {0},
};

/* Checks the stride, and each field that queries rely on. */
static bool table_holds(const struct search *search, mpid_address_t table, uint32_t stride,
                        const struct known_type *known)
{
    bool names_fit = false;
    for (; known->name; known++) {
        struct mpich_datatype object;
        mpid_address_t address = table + (uint64_t)BUILTIN_INDEX(known->handle) * stride;
        if (stride < sizeof object ||
            !memory_read(search->memory, address, &object, sizeof object) ||
            object.handle != known->handle || object.references <= 0 ||
            object.size != known->size || object.extent != known->extent ||
            object.ub != known->extent || object.lb != 0 || object.true_lb != 0 ||
            object.is_contiguous != (known->size == known->extent) ||
            (handle_place(known->handle) == PLACE_BUILTIN && object.contents != 0))
            return false;
        /* A program may rename some of them. */
        names_fit |= strncmp(object.name, known->name, sizeof object.name) == 0;
    }
    return names_fit;
}

static bool find_builtins(const struct search *search, struct mpich_pool *tables)
{
    for (int i = 0; i < search->chars.count; i++) {
        tables->builtins =
            search->chars.addresses[i] - (uint64_t)BUILTIN_INDEX(HANDLE_CHAR) * tables->stride;
        if (table_holds(search, tables->builtins, tables->stride, known_builtins))
            return true;
    }
    return false;
}

static bool is_shut_down(const struct allocator *allocator)
{
    return !allocator->is_initialised && (allocator->direct != 0 || allocator->allocated != 0);
}

/* From 5.0.2 the allocator knows nothing of the direct table, which is filled from its start. */
static int64_t count_direct(const struct search *search, const struct allocator *allocator)
{
    const struct mpich_pool *tables = &allocator->pool;
    if (allocator->direct != 0)
        return allocator_direct_count(allocator);
    uint32_t count = 0, handle;
    while (count < MAX_DIRECT_OBJECTS &&
           memory_read(search->memory, tables->direct + (uint64_t)count * tables->stride, &handle,
                       sizeof handle) &&
           handle == datatype_handle(PLACE_DIRECT, count))
        count++;
    return count;
}

static bool find_direct(const struct search *search, struct allocator *allocator)
{
    struct mpich_pool *tables = &allocator->pool;
    for (int i = 0; i < search->pairs.count && !is_shut_down(allocator); i++) {
        tables->direct = search->pairs.addresses[i];
        if ((allocator->direct != 0 && allocator->direct != tables->direct) ||
            !table_holds(search, tables->direct, tables->stride, known_pairs))
            continue;
        int64_t count = count_direct(search, allocator);
        tables->direct_count = (uint32_t)count;
        return count >= PAIR_TYPE_COUNT && count <= MAX_DIRECT_OBJECTS;
    }
    return false;
}

/* What a search came to, from least to most telling. */
enum finding { NO_TRACE, MEMORY_MISSING, UNKNOWN_LAYOUT, BEFORE_INIT, OUTSIDE_INIT, FOUND };

static enum finding judge_allocator(const struct search *search, struct allocator *allocator)
{
    if (!find_builtins(search, &allocator->pool)) {
        bool untouched = !allocator->is_initialised && allocator->allocated == 0 &&
                         allocator->pool.block_table == 0 &&
                         allocator->pool.stride >= sizeof(struct mpich_datatype);
        return untouched && !search->missed_memory ? BEFORE_INIT : NO_TRACE;
    }
    if (find_direct(search, allocator))
        return FOUND;
    if (search->missed_memory)
        return MEMORY_MISSING;
    /* The builtins outlast MPI_Finalize, and the pair types don't. */
    return search->pairs.count == 0 || is_shut_down(allocator) ? OUTSIDE_INIT : UNKNOWN_LAYOUT;
}

static enum finding judge(const struct search *search, struct mpich_pool *tables)
{
    bool has_objects = search->chars.count > 0 && search->pairs.count > 0;
    enum finding best = NO_TRACE;
    for (int i = 0; best != FOUND && i < search->allocators.count; i++) {
        struct allocator allocator;
        if (!allocator_read(search->memory, search->allocators.addresses[i], KIND_DATATYPE,
                            &allocator))
            continue;
        enum finding finding = judge_allocator(search, &allocator);
        if (finding > best && !(finding == BEFORE_INIT && has_objects)) {
            best = finding;
            *tables = allocator.pool;
        }
    }
    if (best != NO_TRACE)
        return best;
    return search->missed_memory ? MEMORY_MISSING : has_objects ? UNKNOWN_LAYOUT : NO_TRACE;
}

static enum finding search_module(struct search *search, const struct module_ranges *ranges,
                                  uint64_t *bytes_left, struct mpich_pool *tables)
{
    /* Symbols come from a file, which may have been replaced since the target loaded it. */
    struct search by_symbol = *search;
    if (take_symbols(&by_symbol) && judge(&by_symbol, tables) == FOUND)
        return FOUND;
    struct scan scan = {search->memory, look_at, search, sizeof(struct mpich_allocator),
                        *bytes_left,    false};
    scan_module(&scan, ranges, search->module);
    *bytes_left = scan.bytes_left;
    search->missed_memory = scan.missed_memory;
    return judge(search, tables);
}

static int explain(enum finding finding, struct memory *memory, const char *module)
{
    const struct target *target = memory->target;
    switch (finding) {
    case FOUND:
        return MPID_SUCCESS;
    case BEFORE_INIT:
        return before_init(target);
    case OUTSIDE_INIT:
        return outside_init(target);
    case UNKNOWN_LAYOUT:
        return mpich_unknown_layout(memory, module, "datatypes");
    case MEMORY_MISSING:
        return data_missing(target, module);
    case NO_TRACE:
        break;
    }
    return MPID_ERR_NO_MPI;
}

int mpich_find_tables(struct memory *memory, const struct module_ranges *ranges,
                      struct mpich_pool *types, const char **module)
{
    /* With no library that is named like one, the MPI may be linked into any module. */
    bool has_library = false, has_names = false;
    for (size_t i = 0; i < ranges->count; i++) {
        has_library |= module_is_mpi_library(ranges->items[i].module);
        has_names |= !is_anonymous(&ranges->items[i]);
    }

    enum finding best = NO_TRACE;
    uint64_t bytes_left = MAX_SCAN_BYTES;
    *module = NULL;
    for (size_t i = 0; best != FOUND && i < ranges->count; i++) {
        struct search search = {.memory = memory, .module = ranges->items[i].module};
        if ((has_library && !module_is_mpi_library(search.module)) ||
            (has_names && is_anonymous(&ranges->items[i])) ||
            (i > 0 && strcmp(search.module, ranges->items[i - 1].module) == 0))
            continue;
        enum finding finding = search_module(&search, ranges, &bytes_left, types);
        /* An untouched allocator is so few bytes that it proves nothing in any other module. */
        mpid_address_t unused;
        if (finding == BEFORE_INIT && !has_library && !find_symbol(&search, "PMPI_Init", &unused))
            finding = NO_TRACE;
        if (finding > best) {
            best = finding;
            *module = search.module;
        }
    }
    return explain(best, memory, *module);
}

bool mpich_refresh_tables(struct memory *memory, struct mpich_pool *types)
{
    struct search search = {.memory = memory};
    take_places(&search, types);
    return judge(&search, types) == FOUND;
}
