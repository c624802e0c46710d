/* Finds Open MPI's communicators, and works out their layout from the three predefined ones. */
#include "openmpi.h"

#include "error.h"

#include <inttypes.h>

/* A mutex comes before all of these. */
#define LAYOUT_4(longer)                                                                           \
    {                                                                                              \
        .name = 160 + (longer), .rank = 228 + (longer), .flags = 232 + (longer),                   \
        .groups = 248 + (longer), .topology = 288 + (longer), .fortran_handle = 296 + (longer),    \
        .context = 224 + (longer), .pml = 328 + (longer)                                           \
    }
#define LAYOUT_5(longer)                                                                           \
    {                                                                                              \
        .name = 160 + (longer), .rank = 220 + (longer), .flags = 224 + (longer),                   \
        .fortran_handle = 256 + (longer), .groups = 264 + (longer), .topology = 296 + (longer),    \
        .context = 168 + (longer), .pml = 328 + (longer), .name_is_pointer = true,                 \
        .has_extended_context = true                                                               \
    }
static const struct ompi_comm_layout layouts[] = {LAYOUT_4(0), LAYOUT_4(LONGER_MUTEX), LAYOUT_5(0),
                                                  LAYOUT_5(LONGER_MUTEX)};

struct comm_fields {
    struct ompi_object object;
    int32_t rank, fortran_handle;
    uint32_t flags;
    struct {
        mpid_address_t local, remote, side;
    } groups;
    struct ompi_group local, remote;
};

static bool read_fields(struct memory *memory, const struct ompi_comm_layout *layout,
                        mpid_address_t address, struct comm_fields *comm)
{
    return MEMORY_READ(memory, address, &comm->object) &&
           MEMORY_READ(memory, address + layout->rank, &comm->rank) &&
           MEMORY_READ(memory, address + layout->flags, &comm->flags) &&
           MEMORY_READ(memory, address + layout->fortran_handle, &comm->fortran_handle) &&
           MEMORY_READ(memory, address + layout->groups, &comm->groups) &&
           MEMORY_READ(memory, comm->groups.local, &comm->local) &&
           MEMORY_READ(memory, comm->groups.remote, &comm->remote);
}

static bool starts_with_predefined(struct memory *memory, const struct ompi_table *table,
                                   const struct ompi_comm_layout *layout)
{
    struct comm_fields comms[FORTRAN_NULL];
    for (int handle = 0; handle < FORTRAN_NULL; handle++) {
        struct comm_fields *comm = &comms[handle];
        if (!read_fields(memory, layout, ompi_table_entry(memory, table, (uint64_t)handle), comm) ||
            comm->fortran_handle != handle || !(comm->flags & COMM_INTRINSIC) ||
            comm->groups.local != comm->groups.remote || comm->rank != comm->local.rank ||
            comm->rank < 0 || comm->rank >= comm->local.size)
            return false;
    }
    return comms[FORTRAN_SELF].local.size == 1;
}

static int count_misplaced(struct memory *memory, const struct ompi_table *table,
                           const struct ompi_comm_layout *layout)
{
    int misplaced = 0;
    for (int32_t i = 0; i < table->size; i++) {
        int32_t handle;
        mpid_address_t address = ompi_table_entry(memory, table, (uint64_t)i);
        misplaced +=
            address != 0 &&
            (!MEMORY_READ(memory, address + layout->fortran_handle, &handle) || handle != i);
    }
    return misplaced;
}

/* So that a damaged size isn't found out by trying each entry. */
static bool has_last_entry(struct memory *memory, const struct ompi_table *table)
{
    mpid_address_t entry;
    return MEMORY_READ(memory, table->entries + (uint64_t)(table->size - 1) * sizeof entry, &entry);
}

/* There is a table by context too. It is the one by Fortran handle if its entries say so. */
static const struct ompi_comm_layout *find_table(struct openmpi *ompi)
{
    const struct ompi_comm_layout *found = NULL;
    int fewest = 0;
    for (int t = 0; t < ompi->tables.all.count; t++) {
        struct ompi_table table;
        if (!ompi_read_table(ompi->memory, ompi->tables.all.addresses[t], &table) ||
            !has_last_entry(ompi->memory, &table))
            continue;
        for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
            if (!starts_with_predefined(ompi->memory, &table, &layouts[i]))
                continue;
            int misplaced = count_misplaced(ompi->memory, &table, &layouts[i]);
            if (!found || misplaced < fewest) {
                found = &layouts[i];
                fewest = misplaced;
                ompi->comms = table;
            }
        }
    }
    return found;
}

static mpid_address_t comm_at(const struct openmpi *ompi, uint64_t fortran_handle)
{
    return ompi_table_entry(ompi->memory, &ompi->comms, fortran_handle);
}

static int find_comms(struct openmpi *ompi)
{
    if (ompi->layout)
        return MPID_SUCCESS;
    const struct ompi_comm_layout *layout = find_table(ompi);
    if (!layout)
        return ERROR(MPID_ERR_UNAVAILABLE,
                     "the communicators of %s are unavailable: it has no MPI_COMM_WORLD in the "
                     "layout of Open MPI 4.1 or 5",
                     ompi->memory->target->name);
    address_list_clear(&ompi->sides);
    for (int32_t i = 0; i < ompi->comms.size; i++) {
        struct comm_fields comm;
        mpid_address_t address = comm_at(ompi, (uint64_t)i);
        if (address != 0 && read_fields(ompi->memory, layout, address, &comm) &&
            comm.flags & COMM_INTER && !address_list_add(&ompi->sides, comm.groups.side))
            return OUT_OF_MEMORY();
    }
    ompi->layout = layout;
    return MPID_SUCCESS;
}

static bool is_side(const struct openmpi *ompi, mpid_address_t address)
{
    for (size_t i = 0; i < ompi->sides.count; i++)
        if (ompi->sides.items[i] == address)
            return true;
    return false;
}

static bool read_name(const struct openmpi *ompi, mpid_address_t comm, char name[])
{
    mpid_address_t address = comm + ompi->layout->name;
    if (ompi->layout->name_is_pointer && !MEMORY_READ(ompi->memory, address, &address))
        return false;
    /* By the byte, since its block may end where it does. */
    for (int i = 0; address != 0 && i < OBJECT_NAME_SIZE && (i == 0 || name[i - 1]); i++)
        if (!MEMORY_READ(ompi->memory, address + (uint64_t)i, &name[i]))
            return false;
    return true;
}

/* From 5.0 a context has two words. The first is 0 unless it stems from a session. */
static bool read_context(const struct openmpi *ompi, struct comm_info *info)
{
    uint64_t words[2] = {0};
    size_t size = ompi->layout->has_extended_context ? sizeof words : sizeof(uint32_t);
    if (!memory_read(ompi->memory, info->address + ompi->layout->context, words, size))
        return false;
    uint64_t context = size == sizeof words ? words[0] * 0x9e3779b97f4a7c15 + words[1] : words[0];
    info->send_context = info->receive_context = (int64_t)(context & INT64_MAX);
    return true;
}

static int not_a_comm(langHandle handle, const char *why)
{
    return ERROR(MPID_ERR_NOT_FOUND, "%#" PRIx64 " is not a communicator: %s", handle, why);
}

static int describe(const struct openmpi *ompi, int32_t fortran_handle, struct comm_info *info)
{
    struct comm_fields comm = {0};
    mpid_address_t address = comm_at(ompi, (uint64_t)fortran_handle);
    *info = (struct comm_info){
        .c_handle = address, .fortran_handle = fortran_handle, .address = address};
    bool is_read = read_fields(ompi->memory, ompi->layout, address, &comm);
    if (comm.object.references > 0 && (comm.groups.local == 0 || comm.groups.remote == 0))
        return not_a_comm(address, "it is still being built");
    if (!is_read || !read_context(ompi, info) ||
        !read_name(ompi, address, comm.flags & COMM_NAMED ? info->name : info->default_name))
        return comm_damaged(info, "groups or name");
    info->rank = comm.rank;
    info->size = comm.local.size;
    if (fortran_handle < FORTRAN_NULL) {
        info->standard_name = fortran_handle == FORTRAN_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
        info->flags |= MPID_COMM_INFO_PREDEFINED;
    } else if (is_side(ompi, address)) {
        info->flags |= MPID_COMM_INFO_INTERNAL;
    }
    if (comm.flags & COMM_INTER) {
        info->remote_size = comm.remote.size;
        info->flags |= MPID_COMM_INFO_INTERCOMM;
    }
    return comm_is_possible(info) ? MPID_SUCCESS : comm_damaged(info, "rank and size");
}

int ompi_read_comm(void *state, langHandle handle, int language, struct comm_info *info)
{
    struct openmpi *ompi = state;
    int error = find_comms(ompi);
    if (error)
        return error;
    int32_t index;
    mpid_address_t address = language == MPID_TYPE_LANG_C ? handle : comm_at(ompi, handle);
    if (address == 0 ||
        !MEMORY_READ(ompi->memory, address + ompi->layout->fortran_handle, &index) ||
        comm_at(ompi, (uint64_t)index) != address)
        return not_a_comm(handle, "it has been freed, or was never created");
    return index == FORTRAN_NULL ? not_a_comm(handle, "it is MPI_COMM_NULL")
                                 : describe(ompi, index, info);
}

int ompi_visit_comms(void *state, comm_visitor *visit, void *data)
{
    struct openmpi *ompi = state;
    int error = find_comms(ompi);
    for (int32_t i = 0; !error && i < ompi->comms.size; i++) {
        struct comm_info info;
        mpid_address_t address;
        if (!MEMORY_READ(ompi->memory, ompi->comms.entries + (uint64_t)i * sizeof address,
                         &address))
            return ERROR(MPID_ERR_READ, "can't read the table of communicators in %s",
                         ompi->memory->target->name);
        if (i == FORTRAN_NULL || address == 0)
            continue;
        int result = describe(ompi, i, &info);
        /* A damaged one is listed, so that asking about it tells the user. */
        if (result == MPID_ERR_CORRUPT)
            info = (struct comm_info){.c_handle = info.c_handle};
        if (result != MPID_ERR_NOT_FOUND && !visit(data, &info))
            break;
    }
    return error;
}
