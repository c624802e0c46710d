#include "functions.h"

#include "names.h"

#include <inttypes.h>
#include <stdio.h>

static bool starts_with(const char *string, const char *start)
{
    return string && strncmp(string, start, strlen(start)) == 0;
}

static bool is_sign_of_fortran(const GElf_Sym *symbol, const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (GELF_ST_TYPE(symbol->st_info) == STT_FILE)
        return starts_with(suffix, ".f") || starts_with(suffix, ".F");
    return starts_with(name, "_gfortran_") || strcmp(name, "MAIN__") == 0;
}

static enum origin origin_of(const GElf_Sym *symbol)
{
    int binding = GELF_ST_BIND(symbol->st_info);
    return binding == STB_LOCAL ? LOCAL_SYMBOL : binding == STB_WEAK ? WEAK_SYMBOL : GLOBAL_SYMBOL;
}

/* Returns whether the module holds Fortran. */
static bool add_symbols(Dwfl_Module *module, struct functions *functions)
{
    bool has_fortran = false;
    int count = dwfl_module_getsymtab(module);
    for (int index = 1; index < count; index++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(module, index, &symbol, &start, &section, NULL, NULL);
        if (!name || !*name)
            continue;
        has_fortran |= is_sign_of_fortran(&symbol, name);
        int type = GELF_ST_TYPE(symbol.st_info);
        struct function function = {start, start + symbol.st_size, name, origin_of(&symbol)};
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && section != SHN_UNDEF)
            APPEND(functions, function);
    }
    return has_fortran;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* By address. Of aliases, the name that a programmer would call comes first: exp, not __exp. */
static int compare_functions(const void *first, const void *second)
{
    const struct function *a = first, *b = second;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    if (!a->name || !b->name)
        return COMPARE(a->origin, b->origin);
    int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : COMPARE(a->origin, b->origin);
    order = order ? order : COMPARE(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

/* Assembly often leaves a symbol without a size, which the unwind table then gives. */
static void size_bare_symbols(struct functions *functions)
{
    for (size_t index = functions->count; index-- > 1;) {
        struct function *function = &functions->items[index - 1];
        if (function->end == function->start && function[1].start == function->start)
            function->end = function[1].end;
    }
}

/* Returns whether any address was left for it. */
static bool assign_addresses(struct query *query, const struct function *function, long number)
{
    bool is_used = false;
    size_t end = query_first_from(query, function->end);
    for (size_t index = query_first_from(query, function->start); index < end; index++) {
        struct address *address = &query->addresses.items[index];
        if (address->function == NONE) {
            address->function = number;
            is_used = true;
        }
    }
    return is_used;
}

static void print_function(const struct function *function, const char *previous_name, long number)
{
    printf("%s[%" PRIu64 ",", number ? ",\n" : "", function->start);
    print_symbol(function->name);
    printf(",%s,", function->origin == PLT_ENTRY ? "true" : "false");
    /* Older clang leaves the parent out of an outlined function's name, but puts it just before. */
    print_symbol(starts_with(function->name, ".omp") ? previous_name : NULL);
    putchar(']');
}

void functions_print(struct query *query)
{
    struct functions functions = {0};
    bool has_fortran = add_symbols(query->module, &functions);
    plt_add_entries(query->elf, &functions);
    unwind_table_add_entries(query->elf, &functions);
    if (functions.count)
        qsort(functions.items, functions.count, sizeof *functions.items, compare_functions);
    size_bare_symbols(&functions);

    printf("\"fortran\":%s,\n\"functions\":[", has_fortran ? "true" : "false");
    long printed = 0;
    for (int nameless = 0; nameless <= 1; nameless++) {
        const char *previous_name = NULL;
        for (size_t index = 0; index < functions.count; index++) {
            const struct function *function = &functions.items[index];
            if ((function->name == NULL) == nameless && assign_addresses(query, function, printed))
                print_function(function, previous_name, printed++);
            if (function->name && function->name[0] != '.')
                previous_name = function->name;
        }
    }
    printf("],\n");
    free(functions.items);
}
