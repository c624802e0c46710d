#include "tables.h"

#include "error.h"
#include "layout.h"

#include <stdlib.h>
#include <string.h>

enum {
    MIN_STRIDE = 64,
    MAX_STRIDE = 4096,
    MAX_DIRECT_OBJECTS = 1 << 20,
    BLOCK_OBJECTS_BEFORE_4_3 = 1024,
    SCAN_CHUNK = 64 * 1024,
    /* Of each kind of landmark. A real library has a handful. */
    MAX_CANDIDATES = 64,
};

/* A statically linked MPI shares its ranges with the program's arrays, which may be huge. */
#define MAX_SCAN_BYTES (UINT64_C(1) << 30)

struct candidates {
    mpid_address_t addresses[MAX_CANDIDATES];
    int count;
};

/* Places that look like each of the three things to be found, in one module. */
struct search {
    struct memory *memory;
    const char *module;
    uint64_t bytes_left;
    bool missed_memory;
    /* MPI_CHAR among the builtins, MPI_FLOAT_INT among the direct objects, and their allocator. */
    struct candidates chars, pairs, allocators;
};

/* An allocator of datatypes, in either layout. */
struct allocator {
    bool is_initialised;
    int64_t allocated;
    mpid_address_t direct;
    struct mpich_tables tables;
};

static bool is_stride(int32_t size)
{
    return size >= MIN_STRIDE && size <= MAX_STRIDE && size % 8 == 0;
}

static bool decode_allocator(const struct mpich_allocator *raw, struct allocator *out)
{
    bool is_old = raw->before_4_3.kind == KIND_DATATYPE && is_stride(raw->before_4_3.object_size);
    bool is_new = raw->from_4_3.kind == KIND_DATATYPE && is_stride(raw->from_4_3.object_size);
    if ((!is_old && !is_new) || (raw->is_initialised != 0 && raw->is_initialised != 1))
        return false;
    *out = (struct allocator){
        .is_initialised = raw->is_initialised,
        .allocated = is_old ? raw->before_4_3.allocated : raw->from_4_3.allocated,
        .direct = raw->direct,
        .tables.block_table = raw->block_table,
        .tables.block_count = (uint32_t)raw->block_count,
        .tables.block_objects =
            is_old ? BLOCK_OBJECTS_BEFORE_4_3 : (uint32_t)raw->from_4_3.block_objects,
        .tables.stride =
            (uint32_t)(is_old ? raw->before_4_3.object_size : raw->from_4_3.object_size),
    };
    return out->tables.block_count <= MAX_BLOCKS &&
           out->tables.block_objects <= MAX_BLOCK_OBJECTS && out->allocated >= 0;
}

/* Gathering candidates */

static void add_candidate(struct candidates *candidates, mpid_address_t address)
{
    if (candidates->count < MAX_CANDIDATES)
        candidates->addresses[candidates->count++] = address;
}

static void look_at(struct search *search, const unsigned char *bytes, mpid_address_t address)
{
    /* The start of a datatype: enough to pass over a variable that merely holds its handle. */
    struct {
        uint32_t handle;
        int32_t references;
        int64_t size;
    } object;
    struct mpich_allocator raw;
    struct allocator allocator;
    memcpy(&object, bytes, sizeof object);
    memcpy(&raw, bytes, sizeof raw);
    if (object.handle == HANDLE_CHAR && object.size == 1)
        add_candidate(&search->chars, address);
    else if (object.handle == datatype_handle(PLACE_DIRECT, 0) && object.size == 8 &&
             object.references > 0)
        add_candidate(&search->pairs, address);
    else if (decode_allocator(&raw, &allocator))
        add_candidate(&search->allocators, address);
}

static void scan_range(struct search *search, const struct module_range *range,
                       unsigned char *chunk)
{
    enum { WINDOW = sizeof(struct mpich_allocator) };
    mpid_address_t address = range->start + (-range->start & 7);
    while (address >= range->start && address < range->end && range->end - address >= WINDOW &&
           search->bytes_left >= SCAN_CHUNK) {
        size_t length = range->end - address < SCAN_CHUNK ? range->end - address : SCAN_CHUNK;
        size_t places = (length - WINDOW) / 8 + 1;
        bool readable = memory_read(search->memory, address, chunk, length);
        for (size_t i = 0; readable && i < places; i++)
            look_at(search, chunk + 8 * i, address + 8 * i);
        search->missed_memory |= !readable;
        search->bytes_left -= length;
        address += 8 * places;
    }
}

static bool find_symbol(const struct search *search, const char *name, mpid_address_t *address)
{
    const struct target *target = search->memory->target;
    return target->callbacks.find_symbol &&
           target->callbacks.find_symbol(target->context, search->module, name, address) == 0;
}

/* Checking them */

static bool read_allocator(const struct search *search, mpid_address_t address,
                           struct allocator *out)
{
    struct mpich_allocator raw;
    return memory_read(search->memory, address, &raw, sizeof raw) && decode_allocator(&raw, out);
}

static bool take_symbols(struct search *search)
{
    mpid_address_t allocator_address, direct, builtins;
    struct allocator allocator;
    if (!find_symbol(search, "MPIR_Datatype_mem", &allocator_address) ||
        !find_symbol(search, "MPIR_Datatype_direct", &direct) ||
        !find_symbol(search, "MPIR_Datatype_builtin", &builtins) ||
        !read_allocator(search, allocator_address, &allocator))
        return false;
    add_candidate(&search->allocators, allocator_address);
    add_candidate(&search->pairs, direct);
    add_candidate(&search->chars,
                  builtins + (uint64_t)BUILTIN_INDEX(HANDLE_CHAR) * allocator.tables.stride);
    return true;
}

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

static bool find_builtins(const struct search *search, struct mpich_tables *tables)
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
    const struct mpich_tables *tables = &allocator->tables;
    if (allocator->direct != 0)
        return allocator->allocated - (int64_t)tables->block_count * tables->block_objects;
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
    struct mpich_tables *tables = &allocator->tables;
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
    if (!find_builtins(search, &allocator->tables)) {
        bool untouched = !allocator->is_initialised && allocator->allocated == 0 &&
                         allocator->tables.block_table == 0 &&
                         allocator->tables.stride >= sizeof(struct mpich_datatype);
        return untouched && !search->missed_memory ? BEFORE_INIT : NO_TRACE;
    }
    if (find_direct(search, allocator))
        return FOUND;
    if (search->missed_memory)
        return MEMORY_MISSING;
    /* The builtins outlast MPI_Finalize, and the pair types don't. */
    return search->pairs.count == 0 || is_shut_down(allocator) ? OUTSIDE_INIT : UNKNOWN_LAYOUT;
}

static enum finding judge(const struct search *search, struct mpich_tables *tables)
{
    bool has_objects = search->chars.count > 0 && search->pairs.count > 0;
    enum finding best = NO_TRACE;
    for (int i = 0; best != FOUND && i < search->allocators.count; i++) {
        struct allocator allocator;
        if (!read_allocator(search, search->allocators.addresses[i], &allocator))
            continue;
        enum finding finding = judge_allocator(search, &allocator);
        if (finding > best && !(finding == BEFORE_INIT && has_objects)) {
            best = finding;
            *tables = allocator.tables;
        }
    }
    if (best != NO_TRACE)
        return best;
    return search->missed_memory ? MEMORY_MISSING : has_objects ? UNKNOWN_LAYOUT : NO_TRACE;
}

/* Searches the module of ranges->items[first], in all of its ranges. */
static enum finding search_module(struct search *search, const struct module_ranges *ranges,
                                  size_t first, unsigned char *chunk, struct mpich_tables *tables)
{
    /* Symbols come from a file, which may have been replaced since the target loaded it. */
    struct search by_symbol = *search;
    if (take_symbols(&by_symbol) && judge(&by_symbol, tables) == FOUND)
        return FOUND;
    for (size_t i = first;
         i < ranges->count && strcmp(ranges->items[i].module, search->module) == 0; i++)
        scan_range(search, &ranges->items[i], chunk);
    return judge(search, tables);
}

static int explain(enum finding finding, const char *target, const char *module)
{
    switch (finding) {
    case FOUND:
        return MPID_SUCCESS;
    case BEFORE_INIT:
        return ERROR(MPID_ERR_NOT_INITIALIZED,
                     "%s has not called MPI_Init yet, so it has no datatypes", target);
    case OUTSIDE_INIT:
        return ERROR(MPID_ERR_NOT_INITIALIZED,
                     "%s has called MPI_Finalize, or is still inside MPI_Init", target);
    case UNKNOWN_LAYOUT:
        return ERROR(MPID_ERR_UNSUPPORTED,
                     "the datatypes in %s don't have the layout of MPICH 4 or 5: it is another "
                     "version, or its memory is damaged",
                     module);
    case MEMORY_MISSING:
        return ERROR(MPID_ERR_READ,
                     "can't read the data of %s in %s; a core may have been cut short or filtered",
                     module, target);
    case NO_TRACE:
        break;
    }
    return MPID_ERR_NO_MPI;
}

int mpich_find_tables(struct memory *memory, const struct module_ranges *ranges,
                      struct mpich_tables *tables)
{
    unsigned char *chunk = malloc(SCAN_CHUNK);
    if (!chunk)
        return OUT_OF_MEMORY();
    /* With no library that is named like one, the MPI may be linked into anything. */
    bool has_library = false;
    for (size_t i = 0; i < ranges->count; i++)
        has_library |= module_is_mpi_library(ranges->items[i].module);

    enum finding best = NO_TRACE;
    const char *best_module = NULL;
    uint64_t bytes_left = MAX_SCAN_BYTES;
    for (size_t i = 0; best != FOUND && i < ranges->count && bytes_left >= SCAN_CHUNK; i++) {
        const char *module = ranges->items[i].module;
        if ((has_library && !module_is_mpi_library(module)) ||
            (i > 0 && strcmp(module, ranges->items[i - 1].module) == 0))
            continue;
        struct search search = {.memory = memory, .module = module, .bytes_left = bytes_left};
        enum finding finding = search_module(&search, ranges, i, chunk, tables);
        bytes_left = search.bytes_left;
        /* An untouched allocator is so few bytes that it proves nothing in any other module. */
        mpid_address_t unused;
        if (finding == BEFORE_INIT && !has_library && !find_symbol(&search, "PMPI_Init", &unused))
            finding = NO_TRACE;
        if (finding > best) {
            best = finding;
            best_module = module;
        }
    }
    free(chunk);
    return explain(best, memory->target->name, best_module);
}
