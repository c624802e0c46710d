/* roofline-symbols: names the addresses of one ELF file, for roofline-report. */
#include "frames.h"
#include "functions.h"
#include "names.h"

#include <inttypes.h>
#include <stdio.h>

enum { EXIT_BAD_USAGE = 2 };

static const char usage[] = "usage: roofline-symbols FILE <ADDRESSES\n";

static const char help[] =
    "\n"
    "Prints the function, inline frames and source line of each address of an executable or a\n"
    "shared library, as JSON. Addresses are in hexadecimal, one a line, in ascending order.\n"
    "roofline-report runs this program for you.\n"
    "\n"
    "  --help     show this text\n"
    "  --version  show the version\n";

static void read_addresses(struct query *query)
{
    char line[64];
    while (fgets(line, sizeof line, stdin)) {
        char *end;
        struct address address = {strtoull(line, &end, 16), NONE, NONE, NULL, 0, 0};
        if (end == line || end[strspn(end, " \r\n")] ||
            query_first_from(query, address.value) < query->addresses.count)
            errx(EXIT_FAILURE, "line %zu is not a hexadecimal address above the one before it",
                 query->addresses.count + 1);
        APPEND(&query->addresses, address);
    }
}

static Dwfl *open_module(const char *path, struct query *query)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    /* Some distributions set this for all users, and libdw would download every library's file. */
    unsetenv("DEBUGINFOD_URLS");
    Dwfl *session = dwfl_begin(&callbacks);
    GElf_Addr bias;
    if (!session || !(query->module = dwfl_report_elf(session, path, path, -1, 0, true)) ||
        dwfl_report_end(session, NULL, NULL) != 0 ||
        !(query->elf = dwfl_module_getelf(query->module, &bias)))
        errx(EXIT_FAILURE, "%s: %s", path, dwfl_errmsg(-1));
    return session;
}

static void print_build_id(Dwfl_Module *module)
{
    const unsigned char *bytes;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bytes, &address);
    printf("\"build_id\":\"");
    for (int index = 0; index < length; index++)
        printf("%02x", bytes[index]);
    printf("\",\n");
}

/* Neighbours mostly share their file, so it is 0 where it is that of the row before. */
static void print_addresses(const struct query *query)
{
    printf("\"addresses\":[");
    for (size_t index = 0; index < query->addresses.count; index++) {
        const struct address *address = &query->addresses.items[index];
        printf("%s[%" PRIu64 ",%ld,%ld,%d,%d,", index ? ",\n" : "", address->value,
               address->function, address->frame, address->line, address->column);
        if (index && address->file == address[-1].file)
            putchar('0');
        else
            print_string(address->file);
        putchar(']');
    }
    printf("]");
}

static void print_answer(const char *path)
{
    struct query query = {0};
    Dwfl *session = open_module(path, &query);
    read_addresses(&query);
    putchar('{');
    print_build_id(query.module);
    functions_print(&query);
    frames_print(&query);
    print_addresses(&query);
    puts("}");
    free(query.addresses.items);
    dwfl_end(session);
}

int main(int argc, char **argv)
{
    const char *argument = argc == 2 ? argv[1] : "-";
    if (strcmp(argument, "--help") == 0) {
        printf("%s%s", usage, help);
    } else if (strcmp(argument, "--version") == 0) {
        puts("roofline-symbols (hpcprobes) " HPCPROBES_VERSION);
    } else if (argument[0] == '-') {
        fputs(usage, stderr);
        return EXIT_BAD_USAGE;
    } else {
        print_answer(argument);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "can't write the answer");
    return EXIT_SUCCESS;
}
