#include "modules.h"

#include "kernel.h"
#include "page_faults.h"
#include "translator/cache.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

struct entry {
    struct module module;
    /* Its DT_SONAME, or else its file's name, and those of the modules that it links. */
    const char *name;
    const char **needed;
    size_t needed_count;
    bool is_replaced, is_used_by_program;
    /* What sort_modules() works out. */
    bool is_linked_by_program;
    atomic_bool serves_runtime;
};

static struct entry *_Atomic newest;
static bool is_sorted;

static struct entry *older_than(const struct entry *entry)
{
    return (struct entry *)entry->module.older;
}

/* The table */

const struct module *module_newest(void)
{
    return (const struct module *)newest;
}

const struct module *module_at(uintptr_t address)
{
    const struct module *module = module_newest();
    while (module && !span_holds(module->span, address))
        module = module->older;
    return module;
}

void modules_forget(void)
{
    newest = NULL;
}

static const char *keep_text(const char *text)
{
    return cache_keep(text, strlen(text) + 1);
}

static bool keep_names(struct entry *entry, const struct elf_image *image, const char *path)
{
    while (elf_image_name(image, DT_NEEDED, entry->needed_count))
        entry->needed_count++;
    const char *name = elf_image_name(image, DT_SONAME, 0), *slash = strrchr(path, '/');
    entry->module.path = keep_text(path);
    entry->name = keep_text(name ? name : slash ? slash + 1 : path);
    entry->needed = cache_allocate(entry->needed_count * sizeof *entry->needed);
    bool is_kept = entry->module.path && entry->name && entry->needed;
    for (size_t i = 0; is_kept && i < entry->needed_count; i++) {
        entry->needed[i] = keep_text(elf_image_name(image, DT_NEEDED, i));
        is_kept = entry->needed[i] != NULL;
    }
    return is_kept;
}

static bool is_same(const struct module *known, const struct module *found)
{
    return known->span.start == found->span.start &&
           known->build_id_length == found->build_id_length &&
           memcmp(known->build_id, found->build_id, sizeof known->build_id) == 0 &&
           (known->build_id_length > 0 || strcmp(known->path, found->path) == 0);
}

const struct module *module_learn(const struct elf_image *image, const char *path)
{
    struct module found = {
        .path = path, .span = image->file, .bias = image->bias, .older = module_newest()};
    found.build_id_length = elf_image_build_id(image, found.build_id);
    const struct module *known = module_at(found.span.start);
    if (known && !module_is_replaced(known) && is_same(known, &found))
        return known;
    found.index = found.older ? found.older->index + 1 : 0;
    found.plt_slots = elf_image_plt_slots(image);
    long mark = page_faults_mark();
    found.role = elf_image_role(image);
    page_faults_report_since(mark);
    struct entry *entry = cache_keep(&(struct entry){.module = found}, sizeof *entry);
    if (!entry || !keep_names(entry, image, path))
        return NULL;
    for (struct entry *older = newest; older; older = older_than(older))
        older->is_replaced |=
            older->module.span.start < found.span.end && older->module.span.end > found.span.start;
    newest = entry;
    is_sorted = false;
    return &entry->module;
}

bool module_is_replaced(const struct module *module)
{
    return ((const struct entry *)module)->is_replaced;
}

/* Who serves whom */

static struct entry *entry_named(const char *name)
{
    struct entry *entry = newest;
    while (entry && strcmp(entry->name, name) != 0)
        entry = older_than(entry);
    return entry;
}

static bool is_runtime(const struct entry *entry)
{
    return entry->module.role != ROLE_LIBRARY && entry->module.role != ROLE_PROGRAM;
}

static void mark_serving(struct entry *entry)
{
    if (!entry || entry->serves_runtime)
        return;
    entry->serves_runtime = true;
    for (size_t i = 0; i < entry->needed_count; i++)
        mark_serving(entry_named(entry->needed[i]));
}

static void mark_linked_by_program(struct entry *entry)
{
    if (!entry || entry->is_linked_by_program || is_runtime(entry))
        return;
    entry->is_linked_by_program = true;
    for (size_t i = 0; i < entry->needed_count; i++)
        mark_linked_by_program(entry_named(entry->needed[i]));
}

/* Compilers link these into anything, so to need one says nothing of whom a library serves. */
static bool is_toolchains(const struct entry *entry)
{
    static const char *const prefixes[] = {"libc.",  "libm.",      "libmvec.",    "libdl.",
                                           "librt.", "libpthread", "libgcc_s.",   "libstdc++",
                                           "libc++", "libatomic.", "libgfortran", "libquadmath"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(entry->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Most plug-ins link the library that loaded them, as UCX's transports link libuct. */
static bool is_plugin_of_serving(const struct entry *entry)
{
    if (entry->serves_runtime || module_is_programs(&entry->module))
        return false;
    for (size_t i = 0; i < entry->needed_count; i++) {
        const struct entry *needed = entry_named(entry->needed[i]);
        if (needed && needed->serves_runtime && !is_runtime(needed) && !is_toolchains(needed))
            return true;
    }
    return false;
}

static void sort_modules(void)
{
    for (struct entry *entry = newest; entry; entry = older_than(entry)) {
        if (is_runtime(entry) || entry->module.span.start == getauxval(AT_SYSINFO_EHDR))
            mark_serving(entry);
        if (entry->module.role == ROLE_PROGRAM)
            mark_linked_by_program(entry);
    }
    while (!is_sorted) {
        is_sorted = true;
        for (struct entry *entry = newest; entry; entry = older_than(entry)) {
            if (!is_plugin_of_serving(entry))
                continue;
            mark_serving(entry);
            is_sorted = false;
        }
    }
}

void module_note_use_by_program(const struct module *module)
{
    ((struct entry *)module)->is_used_by_program = true;
}

bool module_is_programs(const struct module *module)
{
    const struct entry *entry = (const struct entry *)module;
    return entry->is_linked_by_program || entry->is_used_by_program;
}

bool module_serves_runtime(const struct module *module)
{
    if (!is_sorted)
        sort_modules();
    return module_is_known_to_serve(module);
}

bool module_is_known_to_serve(const struct module *module)
{
    return ((const struct entry *)module)->serves_runtime;
}

/* What the dynamic linker says */

static atomic_bool is_cancel_imported;

bool modules_import_cancel(void)
{
    return is_cancel_imported;
}

static void learn_listed(void *argument)
{
    const struct dl_phdr_info *listed = argument;
    struct span file = {0};
    for (const Elf64_Phdr *segment = listed->dlpi_phdr;
         segment < listed->dlpi_phdr + listed->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (file.end == 0)
            file.start = page_of(listed->dlpi_addr + segment->p_vaddr);
        file.end = listed->dlpi_addr + segment->p_vaddr + segment->p_filesz;
    }
    struct elf_image image;
    if (!elf_image_read(file, &image))
        return;
    const struct module *module = module_learn(
        &image, listed->dlpi_name[0] ? listed->dlpi_name : at_address(getauxval(AT_EXECFN)));
    if (module && module->role != ROLE_SAMPLER && !is_cancel_imported)
        is_cancel_imported = elf_image_imports(&image, "pthread_cancel");
}

/* No module is unloaded while the dynamic linker lists them. */
static int learn_locked(struct dl_phdr_info *listed, size_t size, void *unused)
{
    (void)size, (void)unused;
    cache_locked(learn_listed, listed);
    return 0;
}

static void sort_locked(void *unused)
{
    (void)unused;
    sort_modules();
}

void modules_learn_all(void)
{
    dl_iterate_phdr(learn_locked, NULL);
    cache_locked(sort_locked, NULL);
}

static int read_changes(struct dl_phdr_info *listed, size_t size, void *argument)
{
    (void)size;
    struct signs_of_change *signs = argument;
    signs->modules_loaded = listed->dlpi_adds;
    signs->modules_unloaded = listed->dlpi_subs;
    return 1;
}

struct signs_of_change modules_read_signs(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    struct signs_of_change signs = {.page_faults = usage.ru_minflt + usage.ru_majflt};
    dl_iterate_phdr(read_changes, &signs);
    return signs;
}
