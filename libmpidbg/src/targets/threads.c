#include "threads.h"

#include "array.h"

#include <string.h>

bool threads_add(struct threads *threads, int64_t id, const mpid_registers_t *registers)
{
    if (threads->count == MAX_THREADS)
        return true;
    if (!ARRAY_MAKE_ROOM(threads))
        return false;
    threads->items[threads->count++] = (struct thread){id, *registers};
    return true;
}

int threads_visit(const struct threads *threads, mpid_thread_visitor_t *visit, void *data)
{
    for (size_t i = 0; i < threads->count; i++)
        visit(data, threads->items[i].id, &threads->items[i].registers);
    return 0;
}

bool registers_from_kernel(const void *bytes, size_t size, mpid_registers_t *registers)
{
    enum { X86_64_WORDS = 27, X86_64_PC = 16, AARCH64_WORDS = 34, AARCH64_PC = 32 };
    /* The place in struct user_regs_struct of each DWARF register. */
    static const uint8_t x86_64_places[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    uint64_t words[AARCH64_WORDS];
    bool is_x86_64 = size == X86_64_WORDS * sizeof *words;
    if (!is_x86_64 && size != sizeof words)
        return false;
    memcpy(words, bytes, size);
    *registers = (mpid_registers_t){.pc = words[is_x86_64 ? X86_64_PC : AARCH64_PC]};
    for (size_t i = 0; i < (is_x86_64 ? sizeof x86_64_places : AARCH64_PC); i++)
        registers->general[i] = words[is_x86_64 ? x86_64_places[i] : i];
    return true;
}
