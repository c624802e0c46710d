/* Reads the headers and dynamic symbols of a module that is loaded, without libc's help. */
#ifndef ROOFLINE_LINUX_ELF_IMAGE_H
#define ROOFLINE_LINUX_ELF_IMAGE_H

#include "translator/module.h"

#include <elf.h>

struct elf_image {
    struct span file;
    /* From the addresses in the file to those in memory. */
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *dynamic;
};

/* False if `file`, whose first page can be read, is no ELF module. */
bool elf_image_read(struct span file, struct elf_image *image);

bool elf_image_has_code_at(const struct elf_image *image, uintptr_t address);

/* Returns its length, which is 0 if there is none. */
size_t elf_image_build_id(const struct elf_image *image, uint8_t id[MAX_BUILD_ID_BYTES]);

/* The `index`th name with that tag, DT_SONAME or DT_NEEDED. NULL after the last. */
const char *elf_image_name(const struct elf_image *image, Elf64_Sxword tag, size_t index);

struct span elf_image_plt_slots(const struct elf_image *image);

/* A weak reference doesn't count. */
bool elf_image_imports(const struct elf_image *image, const char *name);

enum role elf_image_role(const struct elf_image *image);

#endif
