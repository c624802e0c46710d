/* Damaged targets: a real MPICH seen through a debugger's callbacks that lie, and broken cores. */
#include "random.h"
#include "targets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Offsets in MPICH's datatype, and in its contents. */
enum { SIZE = 8, TRUE_UB = 40, TRUE_LB = 48, NAME = 64, CONTENTS = 232 };
enum { COMBINER = 0, INT_COUNT = 8, TYPES = 48, INTS_AFTER_ONE_TYPE = 64 };

static struct debugger {
    pid_t pid;
    struct patch {
        mpid_address_t address;
        uint64_t value;
        size_t length;
    } patches[8];
    int patch_count;
    /* If not 0, the seed for spoiling about one small read in eight. */
    uint64_t scribble;
    const char *rename_library;
    /* If not 0, the addresses of MPICH's three symbols. */
    mpid_address_t allocator, direct, builtins;
    size_t bytes_read;
} debugger;

static int read_memory(void *context, mpid_address_t address, void *buffer, size_t length)
{
    struct debugger *self = context;
    struct iovec here = {buffer, length};
    struct iovec there = {(void *)address, length}; // NOLINT(performance-no-int-to-ptr)
    if (process_vm_readv(self->pid, &here, 1, &there, 1, 0) != (ssize_t)length)
        return -1;
    self->bytes_read += length;
    for (const struct patch *patch = self->patches; patch < self->patches + self->patch_count;
         patch++)
        for (size_t i = 0; i < patch->length; i++)
            if (patch->address + i - address < length)
                ((char *)buffer)[patch->address + i - address] = ((const char *)&patch->value)[i];
    if (self->scribble && random_between(&self->scribble, 0, 7) == 0)
        ((char *)buffer)[random_between(&self->scribble, 0, (int)length - 1)] =
            (char)random_bits(&self->scribble);
    return 0;
}

static int find_symbol(void *context, const char *module, const char *name, mpid_address_t *address)
{
    const struct debugger *self = context;
    (void)module;
    *address = strcmp(name, "MPIR_Datatype_mem") == 0       ? self->allocator
               : strcmp(name, "MPIR_Datatype_direct") == 0  ? self->direct
               : strcmp(name, "MPIR_Datatype_builtin") == 0 ? self->builtins
                                                            : 0;
    return *address == 0;
}

/* MPICH's data, and the anonymous mapping after it. */
static int list_writable_ranges(void *context, mpid_range_visitor_t *visit, void *data)
{
    const struct debugger *self = context;
    char line[1024];
    snprintf(line, sizeof line, "/proc/%d/maps", self->pid);
    FILE *maps = fopen(line, "r");
    for (int left = 0; fgets(line, sizeof line, maps);) {
        char *rest;
        mpid_address_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (rest[2] == 'w' && (strstr(rest, "/libmpich.so") || strstr(rest, "/libmpi.so")))
            left = 2;
        if (left-- > 0)
            visit(data, self->rename_library ? self->rename_library : "libmpich.so", start, end);
    }
    return fclose(maps);
}

static mpid_process_handle_t *start_debugging(const char *commands)
{
    const mpid_callbacks_t callbacks = {.version = MPID_CALLBACKS_VERSION,
                                        .read_memory = read_memory,
                                        .find_symbol = find_symbol,
                                        .list_writable_ranges = list_writable_ranges};
    mpid_process_handle_t *process;
    debugger.pid = start_zoo(commands).pid;
    assert_success(mpid_process_create(&callbacks, &debugger, &process));
    return process;
}

static mpid_address_t address_of(mpid_type_handle_t *type)
{
    mpid_keyvalue_pair_t *pairs, *pair;
    assert_success(
        mpid_type_query_basic(type, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &pairs));
    for (pair = pairs; strcmp(pair->key_name, "address") != 0;)
        assert_non_null((++pair)->key_name);
    mpid_address_t address = strtoull(pair->value, NULL, 16);
    mpid_free(pairs);
    return address;
}

static mpid_address_t contents_of(mpid_type_handle_t *type)
{
    mpid_address_t contents = 0;
    assert_int_equal(
        read_memory(&debugger, address_of(type) + CONTENTS, &contents, sizeof contents), 0);
    return contents;
}

static void patch(mpid_process_handle_t *process, mpid_address_t address, uint64_t value,
                  size_t length)
{
    debugger.patches[debugger.patch_count++] = (struct patch){address, value, length};
    mpid_process_drop_caches(process);
}

/* Asks all there is to ask, and follows each first child. Returns the first error. */
static int descend(mpid_process_handle_t *process, mpid_address_t handle)
{
    mpid_type_handle_t *type = NULL, *children[MAX_VALUES];
    int error = mpid_type_query(process, handle, MPID_TYPE_LANG_C, &type);
    while (!error && type) {
        int64_t count = 0;
        error = mpid_type_query_constructor(type, NULL);
        if (!error)
            error = mpid_type_query_combiner(type, 0, 0, MAX_VALUES, NULL, NULL, NULL, children);
        if (!error)
            mpid_type_query_envelope(type, NULL, NULL, &count);
        mpid_type_handle_free(type);
        type = count > 0 ? children[0] : NULL;
        while (--count > 0)
            mpid_type_handle_free(children[count]);
    }
    return error;
}

TEST(a_cycle_of_any_length_is_an_error)
{
    mpid_process_handle_t *process = start_debugging("init odd wait");
    mpid_type_handle_t *chain[300] = {type_named(process, "deep")};
    mpid_address_t handles[300], contents[300];
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        if (i > 0)
            assert_success(
                mpid_type_query_combiner(chain[i - 1], 0, 0, 1, NULL, NULL, NULL, &chain[i]));
        handles[i] = c_handle_of(chain[i]);
        contents[i] = contents_of(chain[i]);
    }
    static const int loops[][2] = {{0, 0}, {1, 0}, {2, 1}, {299, 0}, {299, 150}, {299, 299}};
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        debugger.patch_count = 0;
        patch(process, contents[loops[i][0]] + TYPES, handles[loops[i][1]], 4);
        assert_outcome(descend(process, handles[0]), MPID_ERR_CORRUPT, "contains itself");
    }
}

TEST(each_kind_of_damage_has_its_sentence)
{
    mpid_process_handle_t *process = start_debugging("init odd wait");
    mpid_type_handle_t *type = type_named(process, "wide");
    mpid_address_t handle = c_handle_of(type), object = address_of(type),
                   contents = contents_of(type);
    const struct {
        struct patch patches[2];
        int error;
        const char *words;
    } cases[] = {
        {{{object + CONTENTS, 8, 8}}, MPID_ERR_READ, "can't read the arguments"},
        {{{object + CONTENTS, UINT64_MAX - 3, 8}}, MPID_ERR_READ, "can't read the arguments"},
        {{{object + CONTENTS, 0, 8}}, MPID_ERR_NOT_FOUND, "not a datatype"},
        {{{object + SIZE, -1, 8}}, MPID_ERR_CORRUPT, "impossible"},
        {{{object + TRUE_UB, INT64_MAX, 8}, {object + TRUE_LB, -9, 8}},
         MPID_ERR_CORRUPT,
         "impossible"},
        {{{contents + COMBINER, 99, 4}}, MPID_ERR_CORRUPT, "fit no combiner"},
        {{{contents + COMBINER, 4, 4}}, MPID_ERR_CORRUPT, "fit no combiner"},
        {{{contents + INT_COUNT, 1ULL << 60, 8}}, MPID_ERR_CORRUPT, "fit no combiner"},
        {{{contents + INTS_AFTER_ONE_TYPE, -2, 4}, {contents + INT_COUNT, 0, 8}},
         MPID_ERR_CORRUPT,
         "fit no combiner"},
        {{{contents + INTS_AFTER_ONE_TYPE, 2000000000, 4}, {contents + INT_COUNT, 2000000002, 8}},
         MPID_ERR_UNSUPPORTED,
         "the limit is"},
        {{{contents + TYPES, 0x44000000, 4}}, MPID_ERR_CORRUPT, "damaged part"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        debugger.patch_count = 2;
        memcpy(debugger.patches, cases[i].patches, sizeof cases[i].patches);
        mpid_process_drop_caches(process);
        assert_outcome(descend(process, handle), cases[i].error, cases[i].words);
    }
}

TEST(an_unknown_layout_is_refused_by_name)
{
    mpid_process_handle_t *process = start_debugging("init wait");
    mpid_address_t known[] = {address_of(type_named(process, "MPI_INT")),
                              address_of(type_named(process, "MPI_DOUBLE_INT"))};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        debugger.patch_count = 0;
        patch(process, known[i] + SIZE, 0, 8);
        assert_outcome(mpid_type_list(process, NULL, NULL), MPID_ERR_UNSUPPORTED,
                       "libmpich.so doesn't have the layout");
        assert_contains(mpid_last_error(), "this MPICH");
        assert_null(strstr(mpid_last_error(), "damage"));
    }
}

TEST(a_refusal_names_the_derivative)
{
    debugger.rename_library = "/opt/cray/pe/lib64/libmpi_gnu_91.so.12";
    mpid_process_handle_t *process = start_debugging("init wait");
    patch(process, address_of(type_named(process, "MPI_INT")) + SIZE, 0, 8);
    assert_outcome(mpid_type_list(process, NULL, NULL), MPID_ERR_UNSUPPORTED, "this Cray MPICH");
}

TEST(an_mpi_inside_another_module_is_found)
{
    debugger.rename_library = "/opt/statically_linked_program";
    assert_success(mpid_type_query_by_name(start_debugging("init make wait"), "latest", NULL));
}

/* The only place where the kind of a datatype is followed by the stride. */
static void find_allocator(void *data, const char *module, mpid_address_t start, mpid_address_t end)
{
    (void)module;
    int32_t words[3], stride = *(int32_t *)data;
    for (; start + sizeof words <= end && read_memory(&debugger, start, words, sizeof words) == 0;
         start += 8)
        if ((words[1] == 3 && words[2] == stride) || (words[0] == 3 && words[1] == stride))
            debugger.allocator = start - (words[0] == 3 ? 40 : 32);
}

TEST(symbols_spare_the_scan_but_are_not_trusted)
{
    mpid_process_handle_t *process = start_debugging("init make wait");
    debugger.direct = address_of(type_named(process, "MPI_FLOAT_INT"));
    size_t read_by_scan = debugger.bytes_read;
    int32_t stride = (int32_t)(address_of(type_named(process, "MPI_DOUBLE_INT")) - debugger.direct);
    debugger.builtins = address_of(type_named(process, "MPI_CHAR")) - (uint64_t)stride;
    list_writable_ranges(&debugger, find_allocator, &stride);

    debugger.bytes_read = 0;
    mpid_process_drop_caches(process);
    assert_success(mpid_type_query_by_name(process, "MPI_INT", NULL));
    assert_in_range(debugger.bytes_read, 1, read_by_scan / 4);

    debugger.direct += 64;
    mpid_process_drop_caches(process);
    assert_success(mpid_type_query_by_name(process, "latest", NULL));
}

TEST(scribbled_memory_gets_answers_or_errors)
{
    setenv("MPIDBG_CACHE", "0", 1);
    mpid_process_handle_t *process = start_debugging("init random 1 300 wait");
    struct answers answers = read_answers();
    int outcomes[MPID_ERR_STALE + 1] = {0};
    for (uint64_t seed = 1; seed <= 60; seed++) {
        debugger.scribble = seed;
        mpid_process_drop_caches(process);
        mpid_type_list(process, NULL, NULL);
        for (size_t i = 0; i < answers.count; i++)
            outcomes[descend(process, answers.at[i].c_handle)]++;
    }
    assert_true(outcomes[MPID_SUCCESS] && outcomes[MPID_ERR_CORRUPT] && outcomes[MPID_ERR_READ]);
    assert_int_equal(outcomes[MPID_ERR_NO_MEMORY], 0);
}

static int list_types_in_core(const char *path)
{
    mpid_process_handle_t *process = NULL;
    int error = mpid_process_open_core(path, &process);
    if (!error)
        error = mpid_type_query_by_name(process, "latest", NULL);
    mpid_process_free(process);
    return error;
}

TEST(a_core_that_is_cut_short_says_so)
{
    struct stat status;
    const char *core = take_gcore(start_zoo("init make wait").pid);
    assert_success(list_types_in_core(core));
    stat(core, &status);
    for (off_t size = status.st_size / 2; size >= 64; size /= 2) {
        assert_int_equal(truncate(core, size), 0);
        assert_outcome(list_types_in_core(core), MPID_ERR_READ, "cut short");
    }
}

TEST(a_core_with_scribbled_headers_gets_answers_or_errors)
{
    uint64_t seed = 1;
    int refusals = 0;
    const char *core = take_gcore(start_zoo("init make wait").pid);
    int fd = open(core, O_RDWR);
    off_t size = lseek(fd, 0, SEEK_END);
    for (int round = 0; round < 1000; round++) {
        /* gdb puts the segments' headers first and the notes last. */
        off_t place = round % 2 ? random_between(&seed, 0, 64 << round % 7)
                                : size - random_between(&seed, 8, 40000);
        uint64_t saved, noise = random_bits(&seed) >> random_between(&seed, 0, 63);
        assert_int_equal(pread(fd, &saved, 8, place) + pwrite(fd, &noise, 8, place), 16);
        refusals += list_types_in_core(core) != MPID_SUCCESS;
        assert_int_equal(pwrite(fd, &saved, 8, place), 8);
    }
    assert_in_range(refusals, 1, 999);
}

TEST(a_core_needs_none_of_its_libraries)
{
    const char *core = take_gcore(start_zoo("init make wait").pid);
    FILE *file = fopen(core, "r+");
    int renamed = 0;
    /* Every path in the core now leads into a folder that doesn't exist. */
    for (int before = 0, c; (c = getc(file)) != EOF; before = c) {
        if (before == '\0' && c == '/') {
            fseek(file, 0, SEEK_CUR);
            renamed += putc('~', file) != EOF;
            fflush(file);
        }
    }
    fclose(file);
    assert_true(renamed > 0);
    assert_success(list_types_in_core(core));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_of_any_length_is_an_error),
        cmocka_unit_test(each_kind_of_damage_has_its_sentence),
        cmocka_unit_test(an_unknown_layout_is_refused_by_name),
        cmocka_unit_test(a_refusal_names_the_derivative),
        cmocka_unit_test(an_mpi_inside_another_module_is_found),
        cmocka_unit_test(symbols_spare_the_scan_but_are_not_trusted),
        cmocka_unit_test(scribbled_memory_gets_answers_or_errors),
        cmocka_unit_test(a_core_that_is_cut_short_says_so),
        cmocka_unit_test(a_core_with_scribbled_headers_gets_answers_or_errors),
        cmocka_unit_test(a_core_needs_none_of_its_libraries),
    };
    return RUN_TESTS(tests, argc, argv);
}
