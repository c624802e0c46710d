#include "head.h"

#include "fragment.h"
#include "translator/arch.h"

#include <string.h>

/* It leads from the second entry back to the head. */
static const uint8_t jump_to_head[SHORT_JUMP_BYTES] = {0xeb, -(MARK_BYTES + SHORT_JUMP_BYTES)};

void head_note(struct translation *translation, const struct emitter *code)
{
    struct machine_translation *machine = &translation->machine;
    memcpy(machine->head_bytes, code->bytes, sizeof machine->head_bytes);
    if (machine->card == 0 || code->failed)
        return;
    /* A thread may be stopped after any instruction, so a patch must replace only one. */
    const uint8_t *second = code->bytes + MARK_BYTES;
    machine->has_second_entry =
        instruction_length(second, code->length - MARK_BYTES) >= SHORT_JUMP_BYTES;
    memcpy(machine->second_entry_bytes, second, sizeof machine->second_entry_bytes);
}

uintptr_t entry_after_marking(size_t card, const struct trace_entry *to)
{
    const struct translation *latest = to->latest;
    /* Only the first translation's head is kept leading to the latest. */
    bool skips_mark = latest->machine.has_second_entry && latest->machine.card == card &&
                      latest->head == to->entry_pc;
    return to->entry_pc + (skips_mark ? MARK_BYTES : 0);
}

/* A link is known by the end of its branch, which is its distance. */
void link_set(const struct translation *from, uintptr_t link, const struct trace_entry *to)
{
    patch_distance(link, entry_after_marking(from->machine.card, to));
}

void head_suspect(const struct translation *translation)
{
    patch_jump(translation->head, translation->head + translation->suspect_exit);
    if (translation->machine.has_second_entry)
        patch_short_instruction(translation->head + MARK_BYTES, jump_to_head);
}

void head_divert(uintptr_t head, uintptr_t destination)
{
    patch_jump(head, destination);
}

void head_restore(const struct translation *translation)
{
    const struct machine_translation *machine = &translation->machine;
    if (machine->has_second_entry)
        patch_short_instruction(translation->head + MARK_BYTES, machine->second_entry_bytes);
    patch_instruction(translation->head, machine->head_bytes);
}
