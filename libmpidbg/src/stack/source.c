#include "source.h"

#include "module_file.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <pthread.h>
#include <string.h>

enum { MAX_NESTING = 64 };

/* The function that holds an address, and then the inlined calls that lead to it. */
struct scopes {
    Dwarf_Die items[MAX_INLINE_DEPTH];
    int count;
};

/* A contained procedure, a lambda or an OpenMP region lies outside the code of its parent. */
static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, int depth, struct scopes *scopes)
{
    Dwarf_Die first, child;
    if (depth == MAX_NESTING || scopes->count == MAX_INLINE_DEPTH || dwarf_child(parent, &first))
        return false;
    child = first;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if ((!is_function && tag != DW_TAG_lexical_block) || dwarf_haspc(&child, address) != 1)
            continue;
        if (is_function)
            scopes->items[scopes->count++] = child;
        find_scopes(&child, address, depth + 1, scopes);
        return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    child = first;
    do {
        if (scopes->count == 0 && may_hold_functions(dwarf_tag(&child)) &&
            find_scopes(&child, address, depth + 1, scopes))
            return true;
    } while (scopes->count == 0 && dwarf_siblingof(&child, &child) == 0);
    return false;
}

/* clang writes no table of its units' addresses. */
static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) == 1)
            return true;
    return false;
}

static bool is_mangled(const char *name)
{
    return name && strncmp(name, "_Z", 2) == 0;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

/* A C++ symbol has the function's class. A Fortran symbol only adds decoration. */
static const char *function_name(Dwarf_Die *function)
{
    const char *symbol = string_of(function, DW_AT_linkage_name);
    return is_mangled(symbol) ? symbol : string_of(function, DW_AT_name);
}

static void locate_inlined_call(Dwarf_Die *unit, Dwarf_Die *call, struct source_location *location)
{
    Dwarf_Files *files;
    location->line = (int)number_of(call, DW_AT_call_line);
    location->file = dwarf_getsrcfiles(unit, &files, NULL) == 0
                         ? dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL)
                         : NULL;
}

int source_locations(const struct module *module, mpid_address_t address,
                     struct source_location locations[MAX_INLINE_DEPTH])
{
    Dwarf_Addr bias;
    Dwarf_Die unit;
    struct scopes scopes = {.count = 0};
    struct source_location at = {.function = module_symbol_at(module, address, NULL)};
    Dwarf *dwarf = dwfl_module_getdwarf(module->dwfl, &bias);
    locations[0] = at;
    if (!dwarf || !find_unit(dwarf, address - bias, &unit))
        return 1;
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address - bias);
    at.folder = string_of(&unit, DW_AT_comp_dir);
    if (line && dwarf_lineno(line, &at.line) == 0)
        at.file = dwarf_linesrc(line, NULL, NULL);
    locations[0] = at;
    find_scopes(&unit, address - bias, 0, &scopes);
    for (int i = 0; i < scopes.count; i++) {
        Dwarf_Die *scope = &scopes.items[scopes.count - 1 - i];
        const char *name = function_name(scope);
        locations[i] = at;
        if (name || i < scopes.count - 1)
            locations[i].function = name;
        locate_inlined_call(&unit, scope, &at);
    }
    return scopes.count > 0 ? scopes.count : 1;
}

static char *(*cxa_demangle)(const char *name, char *buffer, size_t *length, int *status);

/* Loaded only for a C++ target, which brings the library with it. */
static void load_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    void *function = library ? dlsym(library, "__cxa_demangle") : NULL;
    memcpy(&cxa_demangle, &function, sizeof function);
}

char *demangle(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_mangled(name))
        return NULL;
    pthread_once(&once, load_demangler);
    return cxa_demangle ? cxa_demangle(name, NULL, NULL, NULL) : NULL;
}
