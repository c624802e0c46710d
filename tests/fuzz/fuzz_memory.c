/*
 * libmpidbg, on a made-up memory behind a debugger's callbacks.
 *
 * The input is an array of `struct line`. A page can be read if it has a line, and its other bytes
 * are zeros. images.py reads and writes the same. An input with the page REGISTER_FLIPS also has a
 * thread, as own_stack.h describes.
 */
#include "edge_values.h"
#include "fuzz.h"
#include "own_stack.h"
#include "questions.h"

#include <string.h>

enum { PAGE_BYTES = 4096, LINE_BYTES = 64 };

/* Through a debugger each read is slow, so a damaged count must not be found out item by item. */
enum { MAX_FAILED_READS = 100000 };

struct line {
    /* Its bits below LINE_BYTES choose among the modules. */
    uint64_t address;
    uint8_t bytes[LINE_BYTES];
};

static const char *const modules[] = {NULL, "program", "libmpich.so", "libmpi.so",
                                      "libopen-pal.so"};

struct image {
    struct line *lines;
    size_t count;
    int failed_reads;
    bool has_thread;
    struct own_thread thread;
};

static int by_address(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

static const struct line *first_line_from(const struct image *image, uint64_t address)
{
    size_t low = 0, high = image->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (image->lines[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return image->lines + low;
}

static bool read_page(const struct image *image, uint64_t start, uint8_t page[PAGE_BYTES])
{
    const struct line *first = first_line_from(image, start), *line = first;
    memset(page, 0, PAGE_BYTES);
    for (; line < image->lines + image->count && line->address - start < PAGE_BYTES; line++)
        memcpy(page + (line->address - start) / LINE_BYTES * LINE_BYTES, line->bytes, LINE_BYTES);
    return line > first;
}

static void flip(const struct image *image, uint64_t flips, void *bytes, size_t size)
{
    uint8_t page[PAGE_BYTES];
    read_page(image, flips, page);
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] ^= page[i];
}

/* The last byte among the registers' flips chooses the call. */
static void add_thread(struct image *image)
{
    uint8_t page[PAGE_BYTES];
    struct own_thread *thread = &image->thread;
    image->has_thread = read_page(image, REGISTER_FLIPS, page) &&
                        capture_own_thread(page[sizeof thread->registers - 1] % 2, thread);
    flip(image, REGISTER_FLIPS, &thread->registers, sizeof thread->registers);
    flip(image, STACK_FLIPS, thread->stack, sizeof thread->stack);
}

static bool read_stack_page(const struct image *image, uint64_t start, uint8_t page[PAGE_BYTES])
{
    const struct own_thread *thread = &image->thread;
    if (!image->has_thread ||
        start + PAGE_BYTES - 1 - thread->stack_pointer >= PAGE_BYTES + OWN_STACK_BYTES - 1)
        return false;
    for (uint64_t i = 0, offset = start - thread->stack_pointer; i < PAGE_BYTES; i++, offset++)
        page[i] = offset < OWN_STACK_BYTES ? thread->stack[offset] : 0;
    return true;
}

static int list_threads(void *context, mpid_thread_visitor_t *visit, void *visitor_data)
{
    const struct image *image = context;
    if (image->has_thread)
        visit(visitor_data, 1, &image->thread.registers);
    return 0;
}

static int read_memory(void *context, mpid_address_t address, void *buffer, size_t length)
{
    struct image *image = context;
    while (length > 0) {
        uint8_t page[PAGE_BYTES];
        size_t offset = address % PAGE_BYTES;
        size_t count = length < PAGE_BYTES - offset ? length : PAGE_BYTES - offset;
        if (!read_stack_page(image, address - offset, page) &&
            !read_page(image, address - offset, page)) {
            image->failed_reads++;
            REQUIRE(image->failed_reads < MAX_FAILED_READS);
            return -1;
        }
        buffer = mempcpy(buffer, page + offset, count);
        address += count;
        length -= count;
    }
    return 0;
}

/* Each page belongs to the module of its first line. */
static int list_writable_ranges(void *context, mpid_range_visitor_t *visit, void *visitor_data)
{
    const struct image *image = context;
    for (size_t i = 0; i < image->count; i++) {
        uint64_t address = image->lines[i].address, start = address - address % PAGE_BYTES;
        const char *module = modules[address % LINE_BYTES % (sizeof modules / sizeof *modules)];
        if (i == 0 || image->lines[i - 1].address < start)
            visit(visitor_data, module, start, start + PAGE_BYTES);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct image image = {.lines = malloc(size + 1), .count = size / sizeof(struct line)};
    REQUIRE(image.lines != NULL);
    memcpy(image.lines, data, size);
    qsort(image.lines, image.count, sizeof *image.lines, by_address);
    add_thread(&image);

    mpid_process_handle_t *process;
    mpid_callbacks_t callbacks = {.version = MPID_CALLBACKS_VERSION_THREADS,
                                  .read_memory = read_memory,
                                  .list_writable_ranges = list_writable_ranges,
                                  .list_threads = list_threads,
                                  .list_modules = list_own_modules};
    REQUIRE(mpid_process_create(&callbacks, &image, &process) == MPID_SUCCESS);
    ask_everything(process);
    mpid_process_free(process);
    free(image.lines);
    return 0;
}

#ifdef HAVE_LIBFUZZER
static uint8_t *any_field(uint8_t *data, size_t size, size_t width, uint64_t *seed)
{
    uint8_t *line = data + random_bits(seed) % (size / sizeof(struct line)) * sizeof(struct line);
    return line + offsetof(struct line, bytes) + random_bits(seed) % (LINE_BYTES / width) * width;
}

/* Mostly sets a field to an edge value, or to another field, which makes cycles of pointers. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    uint64_t state = seed, value = edge_value(&state);
    if (size < sizeof(struct line) || random_between(&state, 0, 3) == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t width = random_between(&state, 0, 1) ? 4 : 8;
    if (random_between(&state, 0, 2) == 0)
        memcpy(&value, any_field(data, size, width, &state), width);
    memcpy(any_field(data, size, width, &state), &value, width);
    return size;
}
#endif
