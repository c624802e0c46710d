/* A copy never runs once its original has gone or changed. */
#include "counting.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096, EVERYTHING = PROT_READ | PROT_WRITE | PROT_EXEC };

static int (*function)(void);
static int result;

static void call(void)
{
    result = function();
}

static void assert_counted_call_gives(int expected, unsigned long flops)
{
    assert_exact(count(call), flops);
    assert_int_equal(result, expected);
}

/* Libraries */

static void *plugin;

static void load_plugin(int number)
{
    int (*earlier)(void) = function;
    if (plugin)
        assert_int_equal(dlclose(plugin), 0);
    plugin = dlopen(number == 1 ? PLUGIN_1 : PLUGIN_2, RTLD_LAZY);
    assert_non_null(plugin);
    *(void **)&function = dlsym(plugin, "plugin_work");
    if (earlier && earlier != function)
        skip_because("the two libraries were not loaded at one address");
}

static void nothing(void)
{
}

TEST(a_library_may_be_replaced_between_regions)
{
    count(nothing);
    init_exact();
    for (int i = 0; i < 6; i++) {
        load_plugin(1 + i % 2);
        void *sample = roofline_sampling_start(0, 0, 0);
        call();
        roofline_sampling_stop(sample, "");
        assert_int_equal(result, 1 + i % 2);
    }
    struct row *rows = finish_with_rows(6);
    for (int i = 0; i < 6; i++)
        assert_exact(rows[i], 1 + i % 2);
}

static void swap_plugins(void)
{
    for (int i = 0; i < 6; i++) {
        load_plugin(1 + i % 2);
        assert_int_equal(function(), 1 + i % 2);
    }
}

TEST(a_library_may_be_replaced_inside_a_region)
{
    assert_exact(count(swap_plugins), 9);
}

/* Generated code */

/* A function that does one flop and returns the number that ends at `model_number_end`. */
extern const uint8_t model[], model_number_end[], model_end[];
int model_function(void);
__asm__(".pushsection .text\n"
        ".p2align 12\n"
        "model: model_function: addsd %xmm15, %xmm15\n"
        "mov $0, %eax\n"
        "model_number_end: ret\n"
        "model_end:\n"
        ".p2align 12\n"
        ".popsection");

static void set_number(uint8_t *code, int number)
{
    memcpy(code + (model_number_end - model) - sizeof number, &number, sizeof number);
}

static void generate(uint8_t *code, int number)
{
    memcpy(code, model, (size_t)(model_end - model));
    set_number(code, number);
}

static uint8_t *map(void *address, size_t size, int protection, int flags, int fd)
{
    uint8_t *memory = mmap(address, size, protection, flags, fd, 0);
    assert_ptr_not_equal(memory, MAP_FAILED); // NOLINT(performance-no-int-to-ptr)
    return memory;
}

static uint8_t *code, *writable_view;
static void (*rewrite)(int number);

static void rewrite_and_call(void)
{
    for (int number = 100; number < 150; number++) {
        rewrite(number);
        assert_int_equal(function(), number);
        assert_int_equal(function(), number);
    }
}

static void assert_rewriting_is_seen(void (*way)(int number))
{
    rewrite = way;
    *(void **)&function = code;
    for (int number = 1; number <= 3; number++) {
        rewrite(number);
        assert_counted_call_gives(number, 1);
    }
    assert_exact(count(rewrite_and_call), 100);
}

static void write_in_place(int number)
{
    generate(writable_view, number);
}

TEST(code_may_be_rewritten_in_place)
{
    code = writable_view = map(NULL, PAGE, EVERYTHING, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    assert_rewriting_is_seen(write_in_place);
}

enum { TURNS = 30000 };

static void take_turns(void)
{
    for (int turn = 0; turn < TURNS; turn++) {
        generate(code, turn % 5);
        assert_int_equal(function(), turn % 5);
    }
}

/* As GCC's trampolines do, when Fortran passes internal procedures as arguments. */
TEST(code_that_changes_back_and_forth_does_not_fill_the_cache)
{
    setenv("ROOFLINE_CACHE_MB", "2", 1);
    code = map(NULL, PAGE, EVERYTHING, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    *(void **)&function = code;
    assert_exact(count(take_turns), TURNS);
}

TEST(code_may_be_rewritten_through_another_mapping)
{
    int fd = memfd_create("code", 0);
    assert_int_equal(ftruncate(fd, PAGE), 0);
    writable_view = map(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    code = map(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd);
    assert_rewriting_is_seen(write_in_place);
}

static void call_with_checks_of_alignment(void)
{
    const uint64_t alignment_check = 1 << 18;
    for (size_t offset = 0; offset < 8; offset++) {
        generate(code + offset, 7);
        *(void **)&function = code + offset;
        __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | alignment_check);
        call();
        uint64_t flags = __builtin_ia32_readeflags_u64();
        __builtin_ia32_writeeflags_u64(flags & ~alignment_check);
        assert_true(flags & alignment_check);
        assert_int_equal(result, 7);
    }
}

TEST(code_may_run_with_checks_of_alignment)
{
    code = map(NULL, PAGE, EVERYTHING, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    assert_exact(count(call_with_checks_of_alignment), 8);
}

static void map_anew(int number)
{
    munmap(code, PAGE);
    map(code, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    generate(code, number);
    mprotect(code, PAGE, PROT_READ | PROT_EXEC);
}

TEST(code_may_be_unmapped_and_made_again)
{
    code = map(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    assert_rewriting_is_seen(map_anew);
}

static void patch_program(int number)
{
    assert_int_equal(mprotect(code, PAGE, EVERYTHING), 0);
    set_number(code, number);
    assert_int_equal(mprotect(code, PAGE, PROT_READ | PROT_EXEC), 0);
}

static void use_model_itself(void)
{
    code = (uint8_t *)model;
    *(void **)&function = code;
    assert_counted_call_gives(0, 1);
}

TEST(the_program_may_be_patched_between_regions)
{
    use_model_itself();
    assert_rewriting_is_seen(patch_program);
}

TEST(the_program_may_be_patched_inside_a_region)
{
    use_model_itself();
    rewrite = patch_program;
    assert_exact(count(rewrite_and_call), 100);
}

static void patch_and_call_directly(void)
{
    for (int number = 1; number <= 20; number++) {
        for (int again = 0; again < 3; again++)
            assert_int_equal(model_function(), number - 1);
        patch_program(number);
    }
}

/* Such a link may lead past the head of the copy. */
TEST(a_direct_call_sees_a_patch_too)
{
    code = (uint8_t *)model;
    assert_exact(count(patch_and_call_directly), 60);
}

TEST(an_instruction_may_lie_in_two_mappings)
{
    uint8_t *pages = map(NULL, 3 * (size_t)PAGE, EVERYTHING, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    code = writable_view = pages + PAGE - (model_number_end - model) + 2;
    assert_int_equal(madvise(pages + PAGE, PAGE, MADV_DONTFORK), 0);
    assert_rewriting_is_seen(write_in_place);
}

static void move_onto_program(int number)
{
    uint8_t *other = map(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    generate(other, number);
    assert_int_equal(mprotect(other, PAGE, PROT_READ | PROT_EXEC), 0);
    assert_ptr_equal(mremap(other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code), code);
}

static void map_onto_program(int number)
{
    uint8_t next[PAGE];
    generate(next, number);
    memcpy(map(code, PAGE, EVERYTHING, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1), next, PAGE);
}

static void attach_onto_program(int number)
{
    uint8_t next[PAGE];
    generate(next, number);
    int segment = shmget(IPC_PRIVATE, PAGE, S_IRWXU);
    assert_ptr_equal(shmat(segment, code, SHM_REMAP | SHM_EXEC), code);
    shmctl(segment, IPC_RMID, NULL);
    memcpy(code, next, PAGE);
}

static void assert_replacing_is_seen(void (*way)(int number))
{
    use_model_itself();
    rewrite = way;
    assert_exact(count(rewrite_and_call), 100);
}

TEST(mremap_may_replace_the_programs_code)
{
    assert_replacing_is_seen(move_onto_program);
}

TEST(mmap_may_replace_the_programs_code)
{
    assert_replacing_is_seen(map_onto_program);
}

TEST(shmat_may_replace_the_programs_code)
{
    assert_replacing_is_seen(attach_onto_program);
}

/* Changes that no counted thread's system call shows */

static volatile bool writes;
static void (*volatile call_from_one_place)(void) = call;

NOT_INLINED static void write_and_call(void)
{
    if (writes)
        set_number(code, 5);
    call_from_one_place();
}

TEST(a_write_to_code_that_was_unprotected_earlier_makes_the_row_partial)
{
    use_model_itself();
    init_exact();
    for (int i = 0; i < 4; i++) {
        writes = i == 3;
        if (writes)
            assert_int_equal(mprotect(code, PAGE, EVERYTHING), 0);
        void *sample = roofline_sampling_start(0, 0, 0);
        write_and_call();
        roofline_sampling_stop(sample, "");
    }
    assert_partial(finish_with_rows(4)[3], "code changed");
    assert_string_equal(count(call).type, "EXACT");
    assert_int_equal(result, 5);
}

static void *load_second_plugin(void *unused)
{
    load_plugin(2);
    return unused;
}

static void let_another_thread_swap(void)
{
    pthread_t other;
    call();
    assert_int_equal(pthread_create(&other, NULL, load_second_plugin, NULL), 0);
    pthread_join(other, NULL);
}

TEST(a_library_that_an_uncounted_thread_replaces_makes_the_row_partial)
{
    count(nothing);
    load_plugin(1);
    assert_partial(count(let_another_thread_swap), "code changed");
    assert_string_equal(count(call).type, "EXACT");
    assert_int_equal(result, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_library_may_be_replaced_between_regions),
        cmocka_unit_test(a_library_may_be_replaced_inside_a_region),
        cmocka_unit_test(code_may_be_rewritten_in_place),
        cmocka_unit_test(code_that_changes_back_and_forth_does_not_fill_the_cache),
        cmocka_unit_test(code_may_be_rewritten_through_another_mapping),
        cmocka_unit_test(code_may_be_unmapped_and_made_again),
        cmocka_unit_test(the_program_may_be_patched_between_regions),
        cmocka_unit_test(the_program_may_be_patched_inside_a_region),
        cmocka_unit_test(a_direct_call_sees_a_patch_too),
        cmocka_unit_test(an_instruction_may_lie_in_two_mappings),
        cmocka_unit_test(code_may_run_with_checks_of_alignment),
        cmocka_unit_test(mremap_may_replace_the_programs_code),
        cmocka_unit_test(mmap_may_replace_the_programs_code),
        cmocka_unit_test(shmat_may_replace_the_programs_code),
        cmocka_unit_test(a_write_to_code_that_was_unprotected_earlier_makes_the_row_partial),
        cmocka_unit_test(a_library_that_an_uncounted_thread_replaces_makes_the_row_partial),
    };
    return RUN_TESTS(tests, argc, argv);
}
