#include "module_file.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *const mpi_names[] = {
    "libmpi.", "libmpi_", "libmpi-", "libmpich", "libmpifort", "libmpicxx", "libmpiwrapper",
    /* What MPI libraries load to move messages. */
    "mca_", "libmca_", "libopen-pal", "libopen-rte", "libpmi", "libpals", "libucp", "libuct",
    "libucs", "libucm", "libucc", "libhcoll", "libfabric", "libpsm", "libibverbs", "librdmacm",
    "libmlx", "libefa", "libcxi", "libxpmem", "libugni", NULL};
static const char *const openmp_names[] = {"libgomp",  "libomp.",   "libomp-", "libiomp",
                                           "libnvomp", "libcraymp", NULL};
static const char *const system_names[] = {"libc.",   "libc-",    "libpthread", "librt.",
                                           "librt-",  "ld-",      "[vdso]",     "libhwloc",
                                           "libnuma", "libevent", "libatomic.", NULL};
static const char *const our_names[] = {"libroofline", "libZydis", "libZycore", NULL};

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

enum module_kind module_kind_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    /* An executable may have any name. */
    if (slash && !strstr(name, ".so"))
        return MODULE_PROGRAM;
    if (starts_with_any(name, mpi_names))
        return MODULE_MPI;
    if (starts_with_any(name, openmp_names))
        return MODULE_OPENMP;
    if (starts_with_any(name, our_names))
        return MODULE_OURS;
    return starts_with_any(name, system_names) ? MODULE_SYSTEM : MODULE_PROGRAM;
}

/* Not pread, which is a cancellation point. */
static bool read_memory(int memory, void *out, size_t size, uintptr_t address)
{
    return lseek(memory, (off_t)address, SEEK_SET) != -1 &&
           syscall(SYS_read, memory, out, size) == (long)size;
}

static uintptr_t rounded_up(uintptr_t size, uintptr_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void read_build_id(struct loaded_module *module, int memory, const ElfW(Phdr) * notes)
{
    struct {
        ElfW(Nhdr) header;
        char name[sizeof ELF_NOTE_GNU];
    } note;
    uintptr_t at = module->bias + notes->p_vaddr, end = at + notes->p_filesz;
    uintptr_t alignment = notes->p_align == 8 ? 8 : 4;
    while (at + sizeof note <= end && read_memory(memory, &note, sizeof note, at)) {
        size_t length = note.header.n_descsz;
        at = rounded_up(at + sizeof note.header + note.header.n_namesz, alignment);
        if (note.header.n_type == NT_GNU_BUILD_ID && length <= sizeof module->build_id &&
            memcmp(note.name, ELF_NOTE_GNU, sizeof note.name) == 0 &&
            read_memory(memory, module->build_id, length, at))
            module->build_id_length = length;
        at = rounded_up(at + length, alignment);
    }
}

static void add_code(struct loaded_module *module, const ElfW(Phdr) * segment)
{
    uintptr_t start = module->bias + segment->p_vaddr;
    if (module->code_end == 0)
        module->code_start = start;
    module->code_end = start + segment->p_memsz;
}

bool module_read_headers(struct loaded_module *module, int memory)
{
    ElfW(Ehdr) header;
    if (!read_memory(memory, &header, sizeof header, module->header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    bool has_bias = false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        uintptr_t at = module->header + header.e_phoff + i * sizeof segment;
        if (!read_memory(memory, &segment, sizeof segment, at))
            return false;
        if (segment.p_type == PT_LOAD && !has_bias)
            module->bias = module->header - (segment.p_vaddr & -getauxval(AT_PAGESZ));
        has_bias |= segment.p_type == PT_LOAD;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            add_code(module, &segment);
        if (segment.p_type == PT_NOTE && has_bias)
            read_build_id(module, memory, &segment);
    }
    return module->code_end != 0;
}
