/*
 * Each unit that holds an address is walked once, and every scope in it takes the addresses in its
 * ranges. Asking libdw for the scopes of each address would walk the unit every time.
 */
#include "frames.h"

#include "names.h"

#include <dwarf.h>
#include <stdio.h>

enum { DEEPEST_SCOPE = 500 };

struct walk {
    struct query *query;
    Dwarf_Die unit;
    long printed;
};

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

/* dwarf_decl_file takes file 0 for none, but clang's DWARF 5 gives the main file that number. */
static const char *file_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number, NULL, NULL);
}

/* Calls `visit` for each address in the ranges of `die`. Returns whether there was one. */
static bool for_each_address(struct walk *walk, Dwarf_Die *die,
                             void (*visit)(struct walk *, struct address *))
{
    bool found = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* The linker moves the ranges of code that it drops to 0. */
        size_t last = start ? query_first_from(walk->query, end) : 0;
        for (size_t index = query_first_from(walk->query, start); index < last; index++) {
            visit(walk, &walk->query->addresses.items[index]);
            found = true;
        }
    }
    return found;
}

static void set_line(struct walk *walk, struct address *address)
{
    Dwarf_Line *line = dwarf_getsrc_die(&walk->unit, address->value);
    if (!line)
        return;
    address->file = dwarf_linesrc(line, NULL, NULL);
    dwarf_lineno(line, &address->line);
    dwarf_linecol(line, &address->column);
}

static void set_frame(struct walk *walk, struct address *address)
{
    address->frame = walk->printed;
}

struct parent_search {
    const char *file;
    Dwarf_Word line, best_line;
    Dwarf_Die best;
};

static int consider_parent(Dwarf_Die *die, void *argument)
{
    struct parent_search *search = argument;
    const char *name = dwarf_diename(die), *file = file_of(die, DW_AT_decl_file);
    Dwarf_Word line = number_of(die, DW_AT_decl_line);
    if (name && name[0] != '.' && strcmp(name, "operator()") != 0 && file &&
        strcmp(file, search->file) == 0 && line <= search->line && line > search->best_line) {
        search->best = *die;
        search->best_line = line;
    }
    return DWARF_CB_OK;
}

/* Older clang names an outlined function ".omp_outlined.". Its parent is defined last above it. */
static Dwarf_Die named_after(struct walk *walk, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    struct parent_search search = {file_of(die, DW_AT_decl_file), number_of(die, DW_AT_decl_line),
                                   0, *die};
    if (name && name[0] == '.' && search.file)
        dwarf_getfuncs(&walk->unit, consider_parent, &search, 0);
    return search.best;
}

static void print_frame(struct walk *walk, Dwarf_Die *die, long parent)
{
    Dwarf_Die namesake = named_after(walk, die);
    printf("%s[%ld,", walk->printed ? ",\n" : "", parent);
    print_string(dwarf_diename(&namesake));
    putchar(',');
    print_symbol(string_of(&namesake, DW_AT_linkage_name));
    putchar(',');
    print_string(file_of(die, DW_AT_decl_file));
    printf(",%d,", (int)number_of(die, DW_AT_decl_line));
    print_string(file_of(die, DW_AT_call_file));
    printf(",%d,", (int)number_of(die, DW_AT_call_line));
    print_string(string_of(&walk->unit, DW_AT_comp_dir));
    putchar(']');
}

static void walk_children(struct walk *walk, Dwarf_Die *scope, long parent, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_SCOPE || dwarf_child(scope, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        long frame = parent;
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
            for_each_address(walk, &die, set_frame)) {
            print_frame(walk, &die, tag == DW_TAG_subprogram ? NONE : parent);
            frame = walk->printed++;
        }
        /* A function that never ran may still hold one that did: a lambda, or an outlined one. */
        walk_children(walk, &die, frame, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

void frames_print(struct query *query)
{
    struct walk walk = {.query = query};
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(query->module, &bias);
    Dwarf_Die split;
    uint8_t type;
    printf("\"frames\":[");
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &walk.unit, &split) == 0;) {
        if (!walk.unit.addr || !for_each_address(&walk, &walk.unit, set_line))
            continue;
        walk_children(&walk, type == DW_UT_skeleton && split.addr ? &split : &walk.unit, NONE, 0);
    }
    printf("],\n");
}
