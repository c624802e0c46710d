#include "modules.h"

#include "address_list.h"
#include "array.h"
#include "error.h"
#include "file_io.h"
#include "module_ranges.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MODULES = 1 << 14, PAGE_BYTES = 4096, MAX_VDSO_BYTES = 8 * PAGE_BYTES };

static const char vdso_name[] = "[vdso]";

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static enum module_role role_of(const char *path)
{
    static const char *const system[] = {"libc.so", "libc-2",  "libpthread", "ld-linux",
                                         "ld-2",    vdso_name, NULL};
    static const char *const mpi[] = {
        "libmpifort", "libmpichfort", "libmpicxx", "libmpichcxx", "libopen-pal", "libopen-rte",
        "mca_",       "libmca_",      "libpmix",   "libpmi.",     "libpmi2.",    "libucp.",
        "libuct.",    "libuct_",      "libucs.",   "libucm.",     "libucc.",     "libfabric.",
        "libpsm",     "libhcoll.",    NULL};
    const char *file = module_file_name(path);
    if (module_is_mpi_library(path) || starts_with_any(file, mpi))
        return ROLE_MPI;
    return starts_with_any(file, system) ? ROLE_SYSTEM : ROLE_PROGRAM;
}

static void add_module(void *data, const char *path, mpid_address_t start, mpid_address_t end)
{
    struct modules *modules = data;
    if (!path || end <= start || modules->count == MAX_MODULES)
        return;
    char *copy = strdup(path);
    if (!copy || !ARRAY_MAKE_ROOM(modules)) {
        free(copy);
        modules->out_of_memory = true;
        return;
    }
    modules->items[modules->count++] = (struct module){
        start, end, copy, role_of(path), .memory = modules->memory, .noreturn_count = -1};
}

static int compare_with_module(const void *key, const void *item)
{
    mpid_address_t address = *(const mpid_address_t *)key;
    const struct module *module = item;
    return (address >= module->end) - (address < module->start);
}

struct module *module_at(const struct modules *modules, mpid_address_t address)
{
    if (modules->count == 0)
        return NULL;
    return bsearch(&address, modules->items, modules->count, sizeof *modules->items,
                   compare_with_module);
}

static void sort_modules(struct modules *modules)
{
    if (modules->count > 0)
        qsort(modules->items, modules->count, sizeof *modules->items, compare_addresses);
}

/* A thread that asks for the time is in the vDSO: an ELF image that no list of files has. */
static bool add_vdso_at(struct modules *modules, mpid_address_t pc)
{
    for (mpid_address_t back = pc % PAGE_BYTES; back < MAX_VDSO_BYTES; back += PAGE_BYTES) {
        Elf64_Ehdr header;
        if (module_at(modules, pc - back) || !MEMORY_READ(modules->memory, pc - back, &header))
            return false;
        uint64_t size = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
        if (memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && size > back && size <= MAX_VDSO_BYTES) {
            add_module(modules, vdso_name, pc - back, pc - back + size);
            return true;
        }
    }
    return false;
}

static Elf *copy_vdso(struct module *module)
{
    size_t size = module->end - module->start;
    module->image = size <= MAX_VDSO_BYTES ? malloc(size) : NULL;
    if (!module->image || !memory_read(module->memory, module->start, module->image, size))
        return NULL;
    return elf_memory(module->image, size);
}

/* A file's first bytes hold its layout and its build id, and even a core keeps those. */
static bool is_loaded_file(const struct module *module, int fd)
{
    char loaded[1024], stored[sizeof loaded];
    return read_fully(fd, stored, sizeof stored, 0) && memcmp(stored, ELFMAG, SELFMAG) == 0 &&
           stored[EI_CLASS] == ELFCLASS64 &&
           (!MEMORY_READ(module->memory, module->start, &loaded) ||
            memcmp(loaded, stored, sizeof loaded) == 0);
}

static int open_if_loaded(const struct module *module, const char *path)
{
    /* The path may come from a core, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || is_loaded_file(module, fd))
        return fd;
    close(fd);
    return -1;
}

static int find_elf(Dwfl_Module *dwfl, void **user_data, const char *name, Dwarf_Addr start,
                    char **file_name, Elf **elf)
{
    (void)dwfl, (void)start, (void)file_name;
    struct module *module = *user_data;
    if (strcmp(name, vdso_name) == 0) {
        *elf = copy_vdso(module);
        return -1;
    }
    int fd = open_if_loaded(module, name);
    return fd >= 0 ? fd : open_if_loaded(module, module->memory->target->executable);
}

static bool report_modules(struct modules *modules)
{
    /* The standard search for debug information may ask a server, while the job stands still. */
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    modules->dwfl = dwfl_begin(&callbacks);
    if (!modules->dwfl)
        return false;
    for (struct module *module = modules->items; module < modules->items + modules->count;
         module++) {
        void **user_data;
        module->dwfl = dwfl_report_module(modules->dwfl, module->path, module->start, module->end);
        if (!module->dwfl)
            return false;
        dwfl_module_info(module->dwfl, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
        *user_data = module;
    }
    return dwfl_report_end(modules->dwfl, NULL, NULL) == 0;
}

int modules_open(struct modules *modules, struct memory *memory, const struct threads *threads)
{
    const struct target *target = memory->target;
    *modules = (struct modules){.memory = memory};
    if (target->callbacks.list_modules(target->context, add_module, modules) != 0)
        return ERROR(MPID_ERR_READ, "can't list the libraries of %s; has it ended?", target->name);
    sort_modules(modules);
    for (size_t i = 0; i < threads->count; i++)
        if (add_vdso_at(modules, threads->items[i].registers.pc))
            break;
    sort_modules(modules);
    if (modules->count == 0)
        return ERROR(MPID_ERR_UNAVAILABLE, "the stacks of %s are unavailable: it lists no modules",
                     target->name);
    return modules->out_of_memory || !report_modules(modules) ? OUT_OF_MEMORY() : MPID_SUCCESS;
}

void modules_close(struct modules *modules)
{
    dwfl_end(modules->dwfl);
    for (size_t i = 0; i < modules->count; i++) {
        free(modules->items[i].path);
        free(modules->items[i].image);
    }
    free(modules->items);
}
