#include "gate.h"

#include <cet.h>

    .intel_syntax noprefix
    .text

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro on_vector_state operation
    mov eax, GATE_VECTOR_COMPONENTS
    xor edx, edx
    \operation [r12]
.endm

function gate
    /* An unwinder that starts under here goes on in the program, as it does from a signal. */
    .cfi_signal_frame
    .cfi_undefined rip
    pushfq
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx, rax
    push \register
    .endr
    /* C needs the direction flag clear. It and the record need checks of alignment off. */
    push 0
    popfq
    mov rax, [rsp + GATE_FRAME_BYTES - RED_ZONE_BYTES - 16]
    push [rax]
    mov rbx, rsp
    .cfi_def_cfa rbx, GATE_FRAME_BYTES
    .set .Lplace, -GATE_FRAME_BYTES
    .irp register, rip, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .cfi_offset \register, .Lplace
    .set .Lplace, .Lplace + 8
    .endr

    /*
     * Vectors wait in the context, as the stack may be a small segment of -fsplit-stack. That place
     * is taken if a signal handler has interrupted the gate, or if a new thread has its parent's.
     */
    mov r12, gs:[0]
    lea r13, [r12 + GATE_OWNER_OFFSET]
    add r12, GATE_VECTORS_OFFSET
    xor eax, eax
    lock cmpxchg [r13], rbx
    je 1f
    xor r13d, r13d
    sub rsp, [rip + gate_vector_bytes]
    and rsp, -64
    mov r12, rsp
    /* xsave leaves most of its header as it was, and xrstor demands zeros there. */
    .set .Lplace, XSAVE_HEADER_OFFSET
    .rept XSAVE_HEADER_BYTES / 8
    mov qword ptr [rsp + .Lplace], 0
    .set .Lplace, .Lplace + 8
    .endr
1:  and rsp, -16
    on_vector_state xsave64

    mov rdi, rbx
    call dispatch
    mov [rbx + GATE_FRAME_BYTES - RED_ZONE_BYTES - 8], rax

    on_vector_state xrstor64
    test r13, r13
    jz 2f
    mov qword ptr [r13], 0
2:  lea rsp, [rbx + 8]
    .cfi_undefined rip
    .irp register, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop \register
    .endr
    popfq
    ret RED_ZONE_BYTES
end_function gate

function gate_leave
    xor eax, eax
    ret
end_function gate_leave

function gate_left
    mov eax, 1
    ret
end_function gate_left

function gate_return
    ret
end_function gate_return

function call_syscall_at
    mov r11, rdi
    mov rax, rsi
    mov rcx, rdx
    .set .Lplace, 0
    .irp register, rdi, rsi, rdx, r10, r8, r9
    mov \register, [rcx + .Lplace]
    .set .Lplace, .Lplace + 8
    .endr
    notrack jmp r11
end_function call_syscall_at

function call_on_stack
    push rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset rbp, 0
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    mov rsp, rdx
    mov rax, rdi
    mov rdi, rsi
    call rax
    leave
    .cfi_def_cfa rsp, 8
    ret
end_function call_on_stack

    .bss
    .globl gate_vector_bytes
    .hidden gate_vector_bytes
    .p2align 3
gate_vector_bytes:
    .zero 8

    .section .note.GNU-stack, "", @progbits
