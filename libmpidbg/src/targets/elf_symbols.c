#include "elf_symbols.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The address that the file gives its own first byte. */
static bool find_link_address(Elf *elf, GElf_Addr *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            *address = segment.p_vaddr - segment.p_offset;
            return true;
        }
    }
    return false;
}

static bool find_in_section(Elf *elf, Elf_Scn *section, const char *name, GElf_Addr *value)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return false;
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *found = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && found && strcmp(found, name) == 0) {
            *value = symbol.st_value;
            return true;
        }
    }
    return false;
}

bool elf_find_symbol(const char *path, mpid_address_t load_address, const char *name,
                     mpid_address_t *address)
{
    /* The path may come from a core, and merely opening a device can have effects. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Addr link_address, value;
    bool found = false;
    if (elf && find_link_address(elf, &link_address))
        for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));)
            found = find_in_section(elf, section, name, &value);
    if (found)
        *address = load_address + (value - link_address);
    elf_end(elf);
    close(fd);
    return found;
}
