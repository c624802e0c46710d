#include "core_layout.h"

#include "address_list.h"
#include "array.h"
#include "error.h"
#include "file_io.h"

#include <gelf.h>
#include <string.h>

/* Linux allows 65,530 mappings by default, and a thread's notes take up to 12 kB. */
enum { MAX_SEGMENTS = 1 << 22, MAX_NOTES_SIZE = 1 << 28 };

_Static_assert(offsetof(struct segment, start) == 0 && offsetof(struct mapping, start) == 0,
               "they are sorted as addresses");

static int compare_with_segment(const void *key, const void *item)
{
    mpid_address_t address = *(const mpid_address_t *)key;
    const struct segment *segment = item;
    return (address >= segment->end) - (address < segment->start);
}

const struct segment *core_segment_at(const struct core_layout *layout, mpid_address_t address)
{
    return bsearch(&address, layout->segments.items, layout->segments.count,
                   sizeof *layout->segments.items, compare_with_segment);
}

/* NT_FILE holds a count, a page size, three numbers for each mapping, and then their names. */
static bool add_mapped_files(struct core_layout *layout, char *note, size_t size)
{
    uint64_t count, numbers[3];
    const size_t header_size = 2 * sizeof count;
    if (size < header_size)
        return true;
    memcpy(&count, note, sizeof count);
    if (count > (size - header_size) / sizeof numbers)
        return true;
    char *name = note + header_size + count * sizeof numbers;
    for (uint64_t i = 0; i < count && layout->mappings.count < MAX_SEGMENTS; i++) {
        char *name_end = memchr(name, '\0', (size_t)(note + size - name));
        if (!name_end)
            break;
        memcpy(numbers, note + header_size + i * sizeof numbers, sizeof numbers);
        struct mapping mapping = {numbers[0], numbers[1], false, name, numbers[2] == 0};
        if (!mappings_add(&layout->mappings, mapping))
            return false;
        name = name_end + 1;
    }
    return true;
}

/* NT_PRSTATUS holds the thread's id and registers, and ends with a word that says if it has more.
 */
static bool add_thread(struct core_layout *layout, const char *note, size_t size)
{
    enum { ID_OFFSET = 32, REGISTERS_OFFSET = 112, TRAILER = 8 };
    int32_t id;
    mpid_registers_t registers;
    if (size < REGISTERS_OFFSET + TRAILER ||
        !registers_from_kernel(note + REGISTERS_OFFSET, size - REGISTERS_OFFSET - TRAILER,
                               &registers))
        return true;
    memcpy(&id, note + ID_OFFSET, sizeof id);
    return threads_add(&layout->threads, id, &registers);
}

static bool add_notes(struct core_layout *layout, Elf *elf, const GElf_Phdr *header)
{
    if (header->p_filesz > MAX_NOTES_SIZE || header->p_offset > INT64_MAX)
        return true;
    Elf_Data *notes =
        elf_getdata_rawchunk(elf, (int64_t)header->p_offset, header->p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    size_t offset = 0, name_offset, data_offset;
    while (notes && (offset = gelf_getnote(notes, offset, &note, &name_offset, &data_offset))) {
        char *data = (char *)notes->d_buf + data_offset;
        /* A core has one list of files. */
        if (note.n_type == NT_FILE && layout->mappings.count == 0 &&
            !add_mapped_files(layout, data, note.n_descsz))
            return false;
        if (note.n_type == NT_PRSTATUS && !add_thread(layout, data, note.n_descsz))
            return false;
    }
    return true;
}

static bool add_segment(struct segments *segments, const GElf_Phdr *header)
{
    if (header->p_vaddr + header->p_memsz <= header->p_vaddr || header->p_offset > INT64_MAX / 2 ||
        header->p_filesz > INT64_MAX / 2)
        return true;
    if (!ARRAY_MAKE_ROOM(segments))
        return false;
    segments->items[segments->count++] =
        (struct segment){header->p_vaddr, header->p_vaddr + header->p_memsz, header->p_filesz,
                         header->p_offset, header->p_flags & PF_W};
    return true;
}

/* The notes name the files, and the segments give the permissions and the anonymous memory. */
static bool complete_mappings(struct core_layout *layout)
{
    struct mappings *mappings = &layout->mappings;
    struct segments *segments = &layout->segments;
    size_t file_count = mappings->count;
    qsort(segments->items, segments->count, sizeof *segments->items, compare_addresses);
    qsort(mappings->items, file_count, sizeof *mappings->items, compare_addresses);
    for (size_t i = 0; i < file_count; i++) {
        const struct segment *segment = core_segment_at(layout, mappings->items[i].start);
        mappings->items[i].is_writable = segment && segment->is_writable;
    }
    for (size_t i = 0; i < segments->count; i++) {
        const struct segment *segment = &segments->items[i];
        struct mapping anonymous = {segment->start, segment->end, segment->is_writable, NULL,
                                    false};
        if (!bsearch(&anonymous, mappings->items, file_count, sizeof anonymous,
                     compare_addresses) &&
            !mappings_add(mappings, anonymous))
            return false;
    }
    qsort(mappings->items, mappings->count, sizeof *mappings->items, compare_addresses);
    return true;
}

static int read_headers(struct core_layout *layout, Elf *elf, const char *path)
{
    enum { MAX_NOTE_SEGMENTS = 4 };
    GElf_Phdr header;
    int note_segments = 0;
    size_t count = 0;
    if (elf_getphdrnum(elf, &count) == 0 && count > MAX_SEGMENTS)
        return ERROR(MPID_ERR_UNSUPPORTED, "%s has %zu segments, and the limit is %d", path, count,
                     MAX_SEGMENTS);
    for (int i = 0; (size_t)i < count && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && !add_segment(&layout->segments, &header))
            return OUT_OF_MEMORY();
        if (header.p_type == PT_NOTE && note_segments++ < MAX_NOTE_SEGMENTS &&
            !add_notes(layout, elf, &header))
            return OUT_OF_MEMORY();
    }
    if (layout->segments.count == 0 || layout->mappings.count == 0)
        return ERROR(MPID_ERR_READ,
                     "the core %s is cut short or damaged: it has no list of mapped files. Check "
                     "`ulimit -c` and the free space where it was written",
                     path);
    return complete_mappings(layout) ? MPID_SUCCESS : OUT_OF_MEMORY();
}

static bool is_compressed(const unsigned char start[4])
{
    static const char *const magics[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18",
                                         "\xfd\x37zX", "BZh"};
    for (size_t i = 0; i < sizeof magics / sizeof *magics; i++)
        if (memcmp(start, magics[i], strlen(magics[i])) == 0)
            return true;
    return false;
}

/* Before libelf sees the file, so that each thing it might be gets its own sentence. */
static int check_kind(int fd, const char *path)
{
    Elf64_Ehdr header = {0};
    bool is_whole = read_fully(fd, &header, sizeof header, 0);
    if (is_compressed(header.e_ident))
        return ERROR(MPID_ERR_NOT_A_CORE,
                     "%s is not a core file: it is compressed; unpack it first", path);
    if (!is_whole || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return ERROR(MPID_ERR_NOT_A_CORE, "%s is not a core file: it has no ELF header", path);
    if (header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_type != ET_CORE)
        return ERROR(MPID_ERR_NOT_A_CORE, "%s is not a core file: it is a program or a library",
                     path);
    if (header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_ident[EI_CLASS] != ELFCLASS64)
        return ERROR(MPID_ERR_UNSUPPORTED, "%s is not from a 64-bit little-endian machine", path);
    return MPID_SUCCESS;
}

int core_layout_read(struct core_layout *layout, int fd, const char *path)
{
    *layout = (struct core_layout){0};
    int error = check_kind(fd, path);
    if (error)
        return error;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (!elf)
        return ERROR(MPID_ERR_READ, "the core %s is cut short or damaged: %s", path,
                     elf_errmsg(-1));
    error = read_headers(layout, elf, path);
    elf_end(elf);
    return error;
}

void core_layout_free(struct core_layout *layout)
{
    free(layout->segments.items);
    free(layout->threads.items);
    mappings_free(&layout->mappings);
}
