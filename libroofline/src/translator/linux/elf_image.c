#include "elf_image.h"

#include "kernel.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

/* The linker's name for the header of the module that it is in. */
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

/* Headers */

bool elf_image_read(struct span file, struct elf_image *image)
{
    const Elf64_Ehdr *header = at_address(file.start);
    if (file.end == 0 || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > PAGE_BYTES)
        return false;
    *image = (struct elf_image){.file = file,
                                .segments = at_address(file.start + header->e_phoff),
                                .segment_count = header->e_phnum};
    bool has_bias = false;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && !has_bias)
            image->bias = file.start - page_of(segment->p_vaddr);
        has_bias |= segment->p_type == PT_LOAD;
        if (segment->p_type == PT_DYNAMIC && span_holds(file, image->bias + segment->p_vaddr))
            image->dynamic = at_address(image->bias + segment->p_vaddr);
    }
    return has_bias;
}

static struct span span_of(const struct elf_image *image, const Elf64_Phdr *segment)
{
    uintptr_t start = image->bias + segment->p_vaddr;
    return (struct span){start, start + segment->p_memsz};
}

bool elf_image_has_code_at(const struct elf_image *image, uintptr_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            span_holds(span_of(image, segment), address))
            return true;
    }
    return false;
}

static size_t build_id_in(struct span notes, size_t alignment, uint8_t id[MAX_BUILD_ID_BYTES])
{
    while (notes.start + sizeof(Elf64_Nhdr) <= notes.end) {
        const Elf64_Nhdr *note = at_address(notes.start);
        uintptr_t contents = notes.start + sizeof *note + note->n_namesz;
        contents += -contents % alignment;
        notes.start = contents + note->n_descsz + -(uintptr_t)note->n_descsz % alignment;
        if (notes.start <= notes.end && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note->n_descsz <= MAX_BUILD_ID_BYTES) {
            memcpy(id, at_address(contents), note->n_descsz);
            return note->n_descsz;
        }
    }
    return 0;
}

size_t elf_image_build_id(const struct elf_image *image, uint8_t id[MAX_BUILD_ID_BYTES])
{
    size_t length = 0;
    for (size_t i = 0; i < image->segment_count && length == 0; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        struct span notes = span_of(image, segment);
        if (segment->p_type == PT_NOTE && span_holds(image->file, notes.start) &&
            notes.end <= image->file.end)
            length = build_id_in(notes, segment->p_align == 8 ? 8 : 4, id);
    }
    return length;
}

/* The dynamic section */

/* NULL if the module has none. */
static const void *dynamic_table(const struct elf_image *image, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = image->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != tag)
            continue;
        /* The loader relocates these only where it can write to them. */
        uintptr_t address = entry->d_un.d_ptr;
        if (!span_holds(image->file, address))
            address += image->bias;
        return span_holds(image->file, address) ? at_address(address) : NULL;
    }
    return NULL;
}

const char *elf_image_name(const struct elf_image *image, Elf64_Sxword tag, size_t index)
{
    const char *names = dynamic_table(image, DT_STRTAB);
    for (const Elf64_Dyn *entry = image->dynamic; names && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && index-- == 0)
            return names + entry->d_un.d_val;
    return NULL;
}

struct span elf_image_plt_slots(const struct elf_image *image)
{
    /* The first three words are the dynamic linker's. */
    const uintptr_t *table = dynamic_table(image, DT_PLTGOT);
    for (const Elf64_Dyn *entry = image->dynamic; table && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_PLTRELSZ)
            return (struct span){(uintptr_t)(table + 3),
                                 (uintptr_t)(table + 3 + entry->d_un.d_val / sizeof(Elf64_Rela))};
    return (struct span){0};
}

/* No header says how many symbols there are, but the last one ends the hash table's last chain. */
static uint32_t symbol_count(const struct elf_image *image)
{
    const struct {
        uint32_t bucket_count, first_hashed, filter_words, filter_shift;
        uint64_t filter[];
    } *table = dynamic_table(image, DT_GNU_HASH);
    if (!table) {
        const uint32_t *old_table = dynamic_table(image, DT_HASH);
        return old_table ? old_table[1] : 0;
    }
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->bucket_count;
    uint32_t last = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < table->first_hashed)
        return table->first_hashed;
    while (!(chains[last - table->first_hashed] & 1))
        last++;
    return last + 1;
}

bool elf_image_imports(const struct elf_image *image, const char *name)
{
    const Elf64_Sym *symbols = dynamic_table(image, DT_SYMTAB);
    const char *names = dynamic_table(image, DT_STRTAB);
    uint32_t count = symbols && names ? symbol_count(image) : 0;
    for (uint32_t i = 0; i < count; i++)
        if (symbols[i].st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbols[i].st_info) == STB_GLOBAL &&
            strcmp(names + symbols[i].st_name, name) == 0)
            return true;
    return false;
}

/* Roles */

static const char *const defined_by_us[] = {"roofline_private_", NULL};
static const char *const defined_by_openmp[] = {"GOMP_parallel", "__kmpc_fork_call", NULL};
static const char *const defined_by_mpi[] = {"PMPI_Init", "pmpi_init", NULL};
/* Some of Open MPI's components call MPI as a program would. Either sign alone may be chance. */
static const char *const defined_by_components[] = {"mca_", NULL};
static const char *const named_by_components[] = {"opal_", "ompi_", "orte_", "pmix_", NULL};
static const char *const needed_by_programs[] = {"GOMP_", "__kmpc_",   "omp_", "MPI_",
                                                 "mpi_",  "roofline_", NULL};

static bool starts_with_any(const char *name, const char *const prefixes[])
{
    for (; *prefixes; prefixes++)
        if (name[0] == (*prefixes)[0] && strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static enum role role_by_symbols(const struct elf_image *image)
{
    const Elf64_Sym *symbols = dynamic_table(image, DT_SYMTAB);
    const char *names = dynamic_table(image, DT_STRTAB);
    uint32_t count = symbols && names ? symbol_count(image) : 0;
    enum role role = ROLE_LIBRARY;
    bool defines_component = false, names_open_mpi = false;
    for (uint32_t i = 0; i < count; i++) {
        const char *name = names + symbols[i].st_name;
        bool is_defined = symbols[i].st_shndx != SHN_UNDEF;
        if (is_defined && starts_with_any(name, defined_by_us))
            return ROLE_SAMPLER;
        if (is_defined && starts_with_any(name, defined_by_openmp))
            return ROLE_OPENMP;
        if (is_defined && starts_with_any(name, defined_by_mpi))
            return ROLE_MPI;
        if (!is_defined && starts_with_any(name, needed_by_programs))
            role = ROLE_PROGRAM;
        defines_component |= is_defined && starts_with_any(name, defined_by_components);
        names_open_mpi |= starts_with_any(name, named_by_components);
    }
    return defines_component && names_open_mpi ? ROLE_MPI : role;
}

enum role elf_image_role(const struct elf_image *image)
{
    if (span_holds(image->file, getauxval(AT_PHDR)))
        return ROLE_PROGRAM;
    if (span_holds(image->file, (uintptr_t)&__ehdr_start))
        return ROLE_SAMPLER;
    if (span_holds(image->file, _r_debug.r_brk))
        return ROLE_LOADER;
    return role_by_symbols(image);
}
