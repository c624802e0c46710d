#include "fragment.h"

#include <string.h>

enum { MAX_FRAGMENT_BYTES = 256 * 1024 };

struct emitter fragment_begin(size_t alignment)
{
    static uint8_t bytes[MAX_FRAGMENT_BYTES];
    return (struct emitter){
        .bytes = bytes, .capacity = sizeof bytes, .address = cache_next(alignment)};
}

bool fragment_commit(const struct emitter *code, const struct translation *owner)
{
    return !code->failed && cache_commit(code->address, code->bytes, code->length, owner);
}

/* One store makes the whole change, so a thread meets either the old instruction or the new. */
typedef volatile uint64_t __attribute__((aligned(1))) whole_word;
typedef volatile int32_t __attribute__((aligned(1))) whole_distance;
typedef volatile uint16_t __attribute__((aligned(1))) whole_pair;

void patch_word(uintptr_t site, uint64_t value)
{
    atomic_thread_fence(memory_order_release);
    *(whole_word *)cache_writable(site) = value;
}

void patch_instruction(uintptr_t site, const uint8_t bytes[NEAR_JUMP_BYTES])
{
    uint64_t word = *(whole_word *)cache_writable(site);
    memcpy(&word, bytes, NEAR_JUMP_BYTES);
    patch_word(site, word);
}

void patch_jump(uintptr_t site, uintptr_t destination)
{
    uint8_t bytes[NEAR_JUMP_BYTES];
    struct emitter code = {.bytes = bytes, .capacity = sizeof bytes, .address = site};
    emit_jump(&code, ZYDIS_MNEMONIC_JMP, destination);
    patch_instruction(site, bytes);
}

void patch_over_jump(const struct emitter *code)
{
    uint64_t first;
    if (code->failed)
        return;
    memcpy(&first, code->bytes, sizeof first);
    memcpy(cache_writable(code->address + sizeof first), code->bytes + sizeof first,
           code->length - sizeof first);
    patch_word(code->address, first);
}

void patch_short_instruction(uintptr_t site, const uint8_t bytes[SHORT_JUMP_BYTES])
{
    *(whole_pair *)cache_writable(site) = (uint16_t)(bytes[0] | bytes[1] << 8);
}

void patch_distance(uintptr_t branch_end, uintptr_t destination)
{
    *(whole_distance *)cache_writable(branch_end - sizeof(int32_t)) =
        (int32_t)(destination - branch_end);
}
