/* Symbols read from a file, against the addresses that the linker gave this program. */
#include "harness.h"

#include "elf_symbols.h"

#include <dlfcn.h>

static int private_table[4];

TEST(local_and_exported_symbols_are_found)
{
    Dl_info library;
    mpid_address_t address;
    void *function = dlsym(RTLD_DEFAULT, "cmocka_set_test_filter");
    assert_true(dladdr(function, &library));
    assert_true(elf_find_symbol(library.dli_fname, (uintptr_t)library.dli_fbase,
                                "cmocka_set_test_filter", &address));
    assert_int_equal(address, (uintptr_t)function);

    assert_true(dladdr(private_table, &library));
    assert_true(
        elf_find_symbol("/proc/self/exe", (uintptr_t)library.dli_fbase, "private_table", &address));
    assert_int_equal(address, (uintptr_t)private_table);
}

TEST(undefined_symbols_and_other_files_give_nothing)
{
    mpid_address_t address;
    write_file("text", "not a library");
    assert_false(elf_find_symbol("/proc/self/exe", 0, "_cmocka_run_group_tests", &address));
    assert_false(elf_find_symbol("text", 0, "main", &address));
    assert_false(elf_find_symbol("missing", 0, "main", &address));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_and_exported_symbols_are_found),
        cmocka_unit_test(undefined_symbols_and_other_files_give_nothing),
    };
    return RUN_TESTS(tests, argc, argv);
}
