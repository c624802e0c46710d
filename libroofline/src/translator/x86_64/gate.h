/* The few routines that have to be assembly, and what copied code hands to C through them. */
#ifndef ROOFLINE_X86_64_GATE_H
#define ROOFLINE_X86_64_GATE_H

#define RED_ZONE_BYTES 128
#define GATE_FRAME_BYTES (18 * 8 + RED_ZONE_BYTES)
/* What C code and libc's string functions may change: SSE, AVX, and AVX-512's three parts. */
#define GATE_VECTOR_COMPONENTS 0xe6
#define GATE_MAX_VECTOR_BYTES 2688
/* In struct machine_context. */
#define GATE_OWNER_OFFSET 8
#define GATE_VECTORS_OFFSET 192
#define XSAVE_HEADER_OFFSET 512
#define XSAVE_HEADER_BYTES 64

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

/* The program's registers, on its own stack. They are loaded again when the gate returns. */
struct gate_frame {
    /* The address that the record starts with. An unwinder goes on from there, unless it is 0. */
    uint64_t pc;
    uint64_t rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15;
    uint64_t flags;
    /* The gate's return address, where the caller has put a struct exit_record. */
    const void *record;
    uint8_t red_zone[RED_ZONE_BYTES];
};
_Static_assert(sizeof(struct gate_frame) == GATE_FRAME_BYTES, "gate.S lays this out");

/* Copied code steps over the red zone and calls this, which goes where dispatch() says. */
void gate(void);

/* To be set before the gate is used. */
extern uint64_t gate_vector_bytes;

/* The copy of gate_leave() is a jump to this function, which returns true. */
bool gate_left(void);

/* Makes a system call with the instruction at `site`, which a return has to follow. */
long call_syscall_at(uintptr_t site, long number, const uint64_t arguments[6]);

#endif
#endif
