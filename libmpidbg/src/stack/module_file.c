#include "module_file.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

static Elf *file_of(const struct module *module, GElf_Addr *bias)
{
    return module ? dwfl_module_getelf(module->dwfl, bias) : NULL;
}

int module_machine(const struct module *module)
{
    GElf_Addr bias;
    GElf_Ehdr header;
    return gelf_getehdr(file_of(module, &bias), &header) ? header.e_machine : EM_NONE;
}

const uint8_t *module_bytes(const struct module *module, mpid_address_t address, size_t *size)
{
    GElf_Addr bias = 0;
    GElf_Phdr segment;
    size_t file_size;
    Elf *elf = file_of(module, &bias);
    const uint8_t *file = elf ? (const uint8_t *)elf_rawfile(elf, &file_size) : NULL;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t offset = address - bias - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || offset >= segment.p_filesz ||
            segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset)
            continue;
        *size = segment.p_filesz - offset;
        return file + segment.p_offset + offset;
    }
    return NULL;
}

bool module_read(const struct module *module, mpid_address_t address, void *buffer, size_t size)
{
    size_t available;
    const uint8_t *bytes = module_bytes(module, address, &available);
    if (!bytes || available < size)
        return false;
    memcpy(buffer, bytes, size);
    return true;
}

/* Symbols. The tables are searched in place, which is many times faster than through libdwfl. */

struct symbols {
    Elf *elf;
    GElf_Addr bias;
    const Elf64_Sym *items;
    size_t count, strings;
};

static struct symbols symbols_of_type(const struct module *module, unsigned type)
{
    struct symbols symbols = {0};
    symbols.elf = file_of(module, &symbols.bias);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols.elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == type
                             ? elf_getdata(section, NULL)
                             : NULL;
        if (data) {
            symbols.items = data->d_buf;
            symbols.count = data->d_size / sizeof *symbols.items;
            symbols.strings = header.sh_link;
        }
    }
    return symbols;
}

static struct symbols all_symbols(const struct module *module)
{
    struct symbols symbols = symbols_of_type(module, SHT_SYMTAB);
    return symbols.count > 0 ? symbols : symbols_of_type(module, SHT_DYNSYM);
}

static const char *name_of(const struct symbols *symbols, size_t index)
{
    const char *name = index < symbols->count ? elf_strptr(symbols->elf, symbols->strings,
                                                           symbols->items[index].st_name)
                                              : NULL;
    return name ? name : "";
}

static bool is_function(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

const char *module_symbol_at(const struct module *module, mpid_address_t address,
                             mpid_address_t *start)
{
    struct symbols symbols = all_symbols(module);
    const char *best = NULL;
    for (size_t i = 0; i < symbols.count; i++) {
        const Elf64_Sym *symbol = &symbols.items[i];
        if (address - symbols.bias - symbol->st_value >= symbol->st_size || !is_function(symbol))
            continue;
        /* Of a function's aliases, the shortest is the one that programs call. */
        const char *name = name_of(&symbols, i);
        if (!*name || (best && strlen(name) >= strlen(best)))
            continue;
        best = name;
        if (start)
            *start = symbol->st_value + symbols.bias;
    }
    return best;
}

mpid_address_t module_find_symbol(const struct module *module, const char *name)
{
    struct symbols symbols = all_symbols(module);
    for (size_t i = 0; i < symbols.count; i++)
        if (symbols.items[i].st_shndx != SHN_UNDEF && strcmp(name_of(&symbols, i), name) == 0)
            return symbols.items[i].st_value + symbols.bias;
    return 0;
}

/* Imports */

/* A visitor returns false to end the visit. */
typedef bool import_visitor(void *data, mpid_address_t slot, const struct symbols *symbols,
                            size_t index);

static void visit_imports(const struct module *module, import_visitor *visit, void *data)
{
    struct symbols symbols = symbols_of_type(module, SHT_DYNSYM);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols.elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        for (size_t i = 0; table && i < table->d_size / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *relocation = (const Elf64_Rela *)table->d_buf + i;
            uint64_t type = ELF64_R_TYPE(relocation->r_info);
            if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                !visit(data, relocation->r_offset + symbols.bias, &symbols,
                       ELF64_R_SYM(relocation->r_info)))
                return;
        }
    }
}

struct import {
    mpid_address_t slot;
    const char *name;
};

static bool name_if_wanted(void *data, mpid_address_t slot, const struct symbols *symbols,
                           size_t index)
{
    struct import *import = data;
    if (slot == import->slot)
        import->name = name_of(symbols, index);
    return !import->name;
}

const char *module_import_at(const struct module *module, mpid_address_t slot)
{
    struct import import = {slot, NULL};
    visit_imports(module, name_if_wanted, &import);
    return import.name;
}

static bool note_if_noreturn(void *data, mpid_address_t slot, const struct symbols *symbols,
                             size_t index)
{
    static const char *const names[] = {"__stack_chk_fail", "__assert_fail", "abort", "exit",
                                        "_exit"};
    struct module *module = data;
    const char *name = name_of(symbols, index);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            module->noreturn_slots[module->noreturn_count++] = slot;
    return module->noreturn_count < MAX_NORETURN_IMPORTS;
}

bool module_import_never_returns(struct module *module, mpid_address_t slot)
{
    if (module->noreturn_count < 0) {
        module->noreturn_count = 0;
        visit_imports(module, note_if_noreturn, module);
    }
    for (int i = 0; i < module->noreturn_count; i++)
        if (module->noreturn_slots[i] == slot)
            return true;
    return false;
}

/* Function bounds */

/* .eh_frame_hdr, in the encodings that every linker writes. Its entries follow, sorted. */
struct search_table {
    uint8_t version, pointer_encoding, count_encoding, entry_encoding;
    int32_t eh_frame;
    uint32_t count;
};

/* The offsets are from the start of the table. */
struct search_entry {
    int32_t function, fde;
};

struct fde_start {
    uint32_t length, cie;
    int32_t function;
    uint32_t function_size;
};

static mpid_address_t find_search_table(const struct module *module)
{
    GElf_Addr bias = 0;
    GElf_Phdr segment;
    Elf *elf = file_of(module, &bias);
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_GNU_EH_FRAME)
            return segment.p_vaddr + bias;
    return 0;
}

bool module_function_bounds(const struct module *module, mpid_address_t address,
                            mpid_address_t *start, mpid_address_t *end)
{
    struct search_table table;
    struct search_entry entry, found = {0};
    struct fde_start fde;
    size_t size;
    mpid_address_t base = find_search_table(module);
    const uint8_t *bytes = module_bytes(module, base, &size);
    if (!bytes || size < sizeof table)
        return false;
    memcpy(&table, bytes, sizeof table);
    if (table.count_encoding != DW_EH_PE_udata4 ||
        table.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        table.count > (size - sizeof table) / sizeof entry)
        return false;
    for (size_t low = 0, high = table.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(&entry, bytes + sizeof table + middle * sizeof entry, sizeof entry);
        if (base + (uint64_t)entry.function <= address) {
            found = entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (found.fde == 0 || !module_read(module, base + (uint64_t)found.fde, &fde, sizeof fde))
        return false;
    *start = base + (uint64_t)found.function;
    *end = *start + fde.function_size;
    return address < *end;
}
