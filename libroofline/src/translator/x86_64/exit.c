#include "exit.h"

#include "fragment.h"

/* Holds the address of gate(), within reach of every copy. */
static uintptr_t gate_pointer;

bool exits_open(void)
{
    uintptr_t address = (uintptr_t)gate;
    struct emitter code = fragment_begin(sizeof address);
    emit_data(&code, &address, sizeof address);
    gate_pointer = code.address;
    return fragment_commit(&code, NULL);
}

void emit_exit(struct emitter *code, enum exit_kind kind, struct place place, uintptr_t detail)
{
    struct exit_record record = {place.address, detail, kind, place.mode};
    emit_add(code, REG(RSP), -RED_ZONE_BYTES);
    emit_call_through(code, gate_pointer);
    emit_data(code, &record, sizeof record);
}

struct link emit_link(struct emitter *code, struct place place)
{
    emit_branch_site(code, NEAR_JUMP_BYTES);
    return (struct link){emit_forward(code, ZYDIS_MNEMONIC_JMP), place};
}

void emit_exit_of_link(struct emitter *code, struct link link)
{
    emit_arrival(code, link.branch);
    emit_exit(code, EXIT_UNLINKED, link.place, code->address + link.branch.end);
}
