#include "plt.h"

#include "stack/module_file.h"

#include <string.h>

enum { CALL_RELATIVE = 0xe8, INDIRECT = 0xff, CALL_BY_RIP = 0x15, JUMP_BY_RIP = 0x25, BND = 0xf2 };

/* A displacement counts from the end of its instruction. */
static mpid_address_t displaced(mpid_address_t end, const uint8_t *displacement)
{
    int32_t value;
    memcpy(&value, displacement, sizeof value);
    return end + (uint64_t)value;
}

/* The slot that a PLT entry jumps through, or 0 for other code. */
static mpid_address_t slot_of_stub(const struct module *module, mpid_address_t stub)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    uint8_t code[sizeof endbr64 + 7];
    if (!module_read(module, stub, code, sizeof code))
        return 0;
    size_t at = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += code[at] == BND;
    if (code[at] != INDIRECT || code[at + 1] != JUMP_BY_RIP)
        return 0;
    return displaced(stub + at + 6, &code[at + 2]);
}

struct call_target call_target_before(const struct module *module, mpid_address_t return_address)
{
    uint8_t code[6];
    if (!module_read(module, return_address - sizeof code, code, sizeof code))
        return (struct call_target){0};
    mpid_address_t target = displaced(return_address, &code[2]);
    if (code[0] == INDIRECT && code[1] == CALL_BY_RIP)
        return (struct call_target){.slot = target};
    if (code[1] != CALL_RELATIVE)
        return (struct call_target){0};
    mpid_address_t slot = slot_of_stub(module, target);
    return (struct call_target){slot, slot ? 0 : target};
}
