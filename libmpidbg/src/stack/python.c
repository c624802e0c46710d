#include "python.h"

#include "array.h"
#include "module_file.h"
#include "module_ranges.h"

#include <string.h>

static const struct python_layout {
    unsigned minor_version;
    /* In the runtime, and in an interpreter. From 3.13 the runtime says where these are. */
    unsigned main_interpreter, first_thread;
    /* In a thread's state. Before 3.13 `frame` leads to a C frame, which has the current one. */
    unsigned thread_id, frame, frame_in_c_frame;
    /* In a frame. */
    unsigned code, previous, owner;
    /* In a code object. */
    unsigned first_line, instructions;
    /* Where the characters of an ASCII string start, and those of any other. */
    unsigned ascii, unicode;
} layouts[] = {
    {11, .main_interpreter = 48, .first_thread = 16, .thread_id = 160, .frame = 56,
     .frame_in_c_frame = 8, .code = 32, .previous = 48, .owner = 69, .first_line = 72,
     .instructions = 184, .ascii = 48, .unicode = 72},
    {12, .main_interpreter = 48, .first_thread = 72, .thread_id = 144, .frame = 56, .previous = 8,
     .owner = 70, .first_line = 68, .instructions = 192, .ascii = 40, .unicode = 56},
    {13, .thread_id = 160, .frame = 72, .previous = 8, .owner = 70, .first_line = 68,
     .instructions = 200, .ascii = 40, .unicode = 56},
    {14, .thread_id = 160, .frame = 72, .previous = 8, .owner = 74, .first_line = 68,
     .instructions = 208, .ascii = 40, .unicode = 56},
};

/* The offsets that all of these versions share. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    STRING_STATE = 32,
    BYTES_CONTENTS = 32,
    NEXT_THREAD = 8,
    FRAME_INSTRUCTION = 56,
    CODE_FILE = 112,
    CODE_NAME = 128,
    CODE_LINE_TABLE = 136,
    /* In the table of offsets that starts the runtime from 3.13. */
    OFFSET_OF_INTERPRETERS = 40,
    OFFSET_OF_FIRST_THREAD = 72,
};

/* Frames with this owner or a later one only mark an entry from C. */
enum { FIRST_SHIM_OWNER = 3, MAX_LINE_TABLE = 1 << 20 };

struct python {
    struct memory *memory;
    const struct python_layout *layout;
    mpid_address_t runtime, code_type;
};

/* 0 if it can't be read. */
static uint64_t word_at(const struct python *python, mpid_address_t object, uint64_t offset)
{
    uint64_t word;
    return object && MEMORY_READ(python->memory, object + offset, &word) ? word : 0;
}

static bool find_python(const struct module *module, struct python *python)
{
    *python = (struct python){.memory = module->memory,
                              .runtime = module_find_symbol(module, "_PyRuntime"),
                              .code_type = module_find_symbol(module, "PyCode_Type")};
    uint32_t version;
    if (!module_read(module, module_find_symbol(module, "Py_Version"), &version, sizeof version))
        return false;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (version >> 16 == (3U << 8 | layouts[i].minor_version))
            python->layout = &layouts[i];
    return python->layout != NULL;
}

static mpid_address_t innermost_frame(const struct python *python, int64_t thread)
{
    const struct python_layout *layout = python->layout;
    uint64_t main_interpreter = layout->main_interpreter, first_thread = layout->first_thread;
    bool has_offsets = main_interpreter == 0;
    if (has_offsets) {
        /* The main interpreter follows the head of the list. */
        main_interpreter =
            word_at(python, python->runtime, OFFSET_OF_INTERPRETERS) + sizeof(uint64_t);
        first_thread = word_at(python, python->runtime, OFFSET_OF_FIRST_THREAD);
    }
    mpid_address_t state =
        word_at(python, word_at(python, python->runtime, main_interpreter), first_thread);
    for (int seen = 0; state && seen < MAX_THREADS; seen++) {
        if (word_at(python, state, layout->thread_id) == (uint64_t)thread) {
            mpid_address_t frame = word_at(python, state, layout->frame);
            return has_offsets ? frame : word_at(python, frame, layout->frame_in_c_frame);
        }
        state = word_at(python, state, NEXT_THREAD);
    }
    return 0;
}

static char *put_utf8(char *out, uint32_t character)
{
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(following ? 0xff80U >> following | character >> 6 * following : character);
    while (following-- > 0)
        *out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return out;
}

/* A string that is too long is cut. */
static bool read_string(const struct python *python, mpid_address_t string,
                        char text[PYTHON_STRING_SIZE])
{
    enum { WIDTH_SHIFT = 2, WIDTH_MASK = 7, IS_COMPACT = 0x20, IS_ASCII = 0x40 };
    uint64_t length = word_at(python, string, OBJECT_LENGTH);
    uint64_t state = word_at(python, string, STRING_STATE),
             width = state >> WIDTH_SHIFT & WIDTH_MASK;
    if (!(state & IS_COMPACT) || width == 0 || width > sizeof(uint32_t))
        return false;
    mpid_address_t start =
        string + (state & IS_ASCII ? python->layout->ascii : python->layout->unicode);
    char *out = text;
    for (uint64_t i = 0; i < length && out + sizeof(uint32_t) < text + PYTHON_STRING_SIZE; i++) {
        uint32_t character = 0;
        if (!memory_read(python->memory, start + i * width, &character, width))
            return false;
        out = put_utf8(out, character);
    }
    *out = '\0';
    return true;
}

/* The change of line that an entry of the location table makes. `rest` follows its first byte. */
static int64_t line_delta(unsigned form, const uint8_t *rest, const uint8_t *end)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, MORE = 0x40, MAX_BITS = 36 };
    if (form != NO_COLUMNS && form != LONG)
        return form >= ONE_LINE && form < NO_COLUMNS ? form - ONE_LINE : 0;
    uint64_t number = 0;
    for (int shift = 0; rest < end && shift < MAX_BITS; shift += 6) {
        number |= (uint64_t)(*rest % MORE) << shift;
        if (!(*rest++ & MORE))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* Each entry starts with the only byte that has its top bit set, and covers some instructions. */
static int line_in_table(const uint8_t *table, size_t size, int64_t line, uint64_t instruction)
{
    enum { ENTRY_START = 0x80, NO_LOCATION = 15 };
    for (const uint8_t *entry = table; entry < table + size; entry++) {
        if (!(*entry & ENTRY_START))
            continue;
        unsigned form = *entry >> 3 & 0xf, covered = (*entry & 7U) + 1;
        line += line_delta(form, entry + 1, table + size);
        if (instruction < covered)
            return form == NO_LOCATION || line < 0 || line > INT32_MAX ? 0 : (int)line;
        instruction -= covered;
    }
    return 0;
}

static int line_of(const struct python *python, mpid_address_t frame, mpid_address_t code)
{
    int32_t first_line;
    int line = 0;
    mpid_address_t table = word_at(python, code, CODE_LINE_TABLE);
    uint64_t size = word_at(python, table, OBJECT_LENGTH);
    uint64_t offset =
        word_at(python, frame, FRAME_INSTRUCTION) - code - python->layout->instructions;
    uint8_t *bytes = size > 0 && size <= MAX_LINE_TABLE ? malloc(size) : NULL;
    if (bytes && memory_read(python->memory, table + BYTES_CONTENTS, bytes, size) &&
        MEMORY_READ(python->memory, code + python->layout->first_line, &first_line))
        line = line_in_table(bytes, size, first_line, offset / sizeof(uint16_t));
    free(bytes);
    return line;
}

static bool add_frame(const struct python *python, mpid_address_t address,
                      struct python_stack *stack)
{
    uint8_t owner;
    if (!MEMORY_READ(python->memory, address + python->layout->owner, &owner))
        return false;
    if (owner >= FIRST_SHIM_OWNER)
        return true;
    /* From 3.14 the lowest bits of a reference are flags. */
    mpid_address_t code = word_at(python, address, python->layout->code) & ~(uint64_t)3;
    if (!code || word_at(python, code, OBJECT_TYPE) != python->code_type || !ARRAY_MAKE_ROOM(stack))
        return false;
    struct python_frame *frame = &stack->items[stack->count++];
    frame->line = line_of(python, address, code);
    return read_string(python, word_at(python, code, CODE_NAME), frame->function) &&
           read_string(python, word_at(python, code, CODE_FILE), frame->file);
}

static bool is_interpreter(const struct module *module)
{
    const char *file = module ? module_file_name(module->path) : "";
    return strncmp(file, "python3", strlen("python3")) == 0 ||
           strncmp(file, "libpython3", strlen("libpython3")) == 0;
}

struct python_stack python_stack_of(const struct stack *stack, int64_t thread)
{
    struct python_stack result = {0};
    struct python python;
    while (result.place < stack->count && !is_interpreter(stack->items[result.place].module))
        result.place++;
    if (result.place == stack->count || !find_python(stack->items[result.place].module, &python))
        return result;
    result.interpreter = stack->items[result.place].module;
    mpid_address_t frame = innermost_frame(&python, thread);
    for (int seen = 0; frame && seen < MAX_FRAMES; seen++) {
        if (!add_frame(&python, frame, &result)) {
            result.count = 0;
            break;
        }
        frame = word_at(&python, frame, python.layout->previous);
    }
    return result;
}

size_t python_caller(const struct python_stack *python, const struct stack *stack, size_t caller)
{
    if (python->count == 0 || caller == 0 || python->place < caller)
        return caller;
    for (size_t i = caller; i < python->place; i++)
        if (!stack->items[i].module || !strstr(stack->items[i].module->path, "/mpi4py/"))
            return caller;
    return python->place;
}
