/* Names the entries of an x86-64 PLT after the functions that they jump to. */
#include "functions.h"

enum { JUMP_LENGTH = 6, USUAL_ENTRY_SIZE = 16 };

/* The address of the GOT slot in the entry's `jmp *slot(%rip)`, or 0. */
static GElf_Addr slot_of(const unsigned char *entry, size_t size, GElf_Addr address)
{
    static const unsigned char endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    enum { BND_PREFIX = 0xf2 };
    size_t at = memcmp(entry, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += entry[at] == BND_PREFIX;
    if (at + JUMP_LENGTH > size || entry[at] != 0xff || entry[at + 1] != 0x25)
        return 0;
    int32_t displacement;
    memcpy(&displacement, entry + at + 2, sizeof displacement);
    return address + at + JUMP_LENGTH + (GElf_Addr)(int64_t)displacement;
}

struct slot {
    GElf_Addr address;
    const char *name;
};

struct slots {
    struct slot *items;
    size_t count, capacity;
};

static int compare_slots(const void *first, const void *second)
{
    const struct slot *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

static void add_slots(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, struct slots *slots)
{
    GElf_Shdr symbols_header;
    Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
    if (!gelf_getshdr(symbols, &symbols_header))
        return;
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(elf_getdata(section, NULL), index, &relocation); index++) {
        GElf_Sym symbol;
        GElf_Xword type = GELF_R_TYPE(relocation.r_info);
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        struct slot slot = {relocation.r_offset,
                            elf_strptr(elf, symbols_header.sh_link, symbol.st_name)};
        APPEND(slots, slot);
    }
}

static void add_entries(Elf_Scn *section, const GElf_Shdr *header, const struct slots *slots,
                        struct functions *functions)
{
    const Elf_Data *code = elf_getdata(section, NULL);
    size_t size = header->sh_entsize == 8 ? 8 : USUAL_ENTRY_SIZE;
    for (size_t at = 0; code && code->d_buf && at + size <= code->d_size; at += size) {
        GElf_Addr start = header->sh_addr + at;
        struct slot sought = {slot_of((const unsigned char *)code->d_buf + at, size, start), NULL};
        const struct slot *slot =
            bsearch(&sought, slots->items, slots->count, sizeof sought, compare_slots);
        struct function entry = {start, start + size, slot && slot->name ? slot->name : "",
                                 PLT_ENTRY};
        APPEND(functions, entry);
    }
}

void plt_add_entries(Elf *elf, struct functions *functions)
{
    GElf_Ehdr file_header;
    GElf_Shdr header;
    size_t names;
    if (!gelf_getehdr(elf, &file_header) || file_header.e_machine != EM_X86_64 ||
        elf_getshdrstrndx(elf, &names) != 0)
        return;
    struct slots slots = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
            add_slots(elf, section, &header, &slots);
    if (!slots.count)
        return;
    qsort(slots.items, slots.count, sizeof *slots.items, compare_slots);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strncmp(name, ".plt", strlen(".plt")) == 0)
            add_entries(section, &header, &slots, functions);
    }
    free(slots.items);
}
