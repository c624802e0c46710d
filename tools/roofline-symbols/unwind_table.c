/* The bounds of functions in a stripped module, from the index that .eh_frame_hdr holds. */
#include "functions.h"

#include <dwarf.h>

/* The only layout that linkers write: a version, three encodings, a pointer and a count. */
struct index_header {
    unsigned char version, pointer_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
};

struct index_entry {
    int32_t start, description;
};

/* Each function is taken to end where the next starts. The last ends with its segment. */
static GElf_Addr end_of_segment(Elf *elf, GElf_Addr address)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
            return segment.p_vaddr + segment.p_memsz;
    return address;
}

static void add_entries(Elf *elf, const GElf_Phdr *segment, struct functions *functions)
{
    struct index_header header;
    const Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_BYTE);
    if (!data || data->d_size < sizeof header)
        return;
    memcpy(&header, data->d_buf, sizeof header);
    if (header.version != 1 || header.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        header.count > (data->d_size - sizeof header) / sizeof(struct index_entry))
        return;
    GElf_Addr next_start = 0;
    for (size_t index = header.count; index-- > 0;) {
        struct index_entry entry;
        memcpy(&entry, (const char *)data->d_buf + sizeof header + index * sizeof entry,
               sizeof entry);
        GElf_Addr start = segment->p_vaddr + (GElf_Addr)(int64_t)entry.start;
        struct function function = {start, next_start ? next_start : end_of_segment(elf, start),
                                    NULL, UNWIND_ENTRY};
        APPEND(functions, function);
        next_start = start;
    }
}

void unwind_table_add_entries(Elf *elf, struct functions *functions)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            add_entries(elf, &segment, functions);
}
