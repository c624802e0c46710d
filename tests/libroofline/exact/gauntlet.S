/*
 * void run_gauntlet(const struct machine *before, struct machine *after)
 *
 * Loads the registers, the flags and the red zone, goes through every kind of code that the cache
 * has to add to, none of which changes any of them, and stores them. struct machine is in
 * test_state.c.
 */
    .intel_syntax noprefix

#define REGISTERS rax, rcx, rdx, rbx, rbp, r8, r9, r10, r11, r12, r13, r14, r15, rsi, rdi
#define FLAGS 120
#define RED_ZONE 128
#define VECTORS 256

.macro for_red_zone from, to
    .set .Lplace, 0
    .rept 16
    mov rax, [\from + .Lplace]
    mov [\to + .Lplace], rax
    .set .Lplace, .Lplace + 8
    .endr
.endm

.macro on_vectors operation, machine
    mov eax, 0xe7
    xor edx, edx
    \operation [\machine + VECTORS]
.endm

.macro call_below_red_zone target:vararg
    lea rsp, [rsp - 128]
    call \target
    lea rsp, [rsp + 128]
.endm

    .text
    .globl run_gauntlet
run_gauntlet:
    .irp register, rbx, rbp, r12, r13, r14, r15, rsi
    push \register
    .endr
    on_vectors xrstor64, rdi
    push qword ptr [rdi + FLAGS]
    popfq
    for_red_zone rdi+RED_ZONE, rsp-128
    .set .Lplace, 0
    .irp register, REGISTERS
    mov \register, [rdi + .Lplace]
    .set .Lplace, .Lplace + 8
    .endr

    .irp condition, o, no, b, ae, e, ne, s, p, l, le
    mov [rip + scratch], rax
    j\condition 1f
    mov rax, [rip + scratch]
1:
    .endr
    jrcxz 1f
1:  mov [rip + scratch], ah
    jmp [rip + onward]
.Lonward:
    call_below_red_zone .Lleaf
    call_below_red_zone [rip + leaf]
    lea rsp, [rsp - 136]
    call .Lleaf_with_argument
    lea rsp, [rsp + 128]

    /* Through each register. One call has a single target, and the other has two by turns. */
    .irp register, REGISTERS
    mov [rip + scratch], \register
    lea \register, [rip + 1f]
    jmp \register
1:  mov \register, [rip + leaf]
    call_below_red_zone \register
    mov \register, [rip + other_leaf]
    xchg \register, [rip + next_leaf]
    mov [rip + other_leaf], \register
    call_below_red_zone \register
    mov \register, [rip + scratch]
    .endr

    /* A string of no length has a cost to work out, and does nothing. */
    mov [rip + scratch], rcx
    mov ecx, 0
    rep movsb
    repne scasb
    mov ecx, 20
1:  mov [rip + scratch + 8], r11
    loop 1b
    /* A loop that could repeat, so that a register is spilled for its count. */
    jmp 1f
1:  mov [rip + scratch + 16], rax
    jo 2f
    jno 2f
    jmp 1b
2:
    mov [rip + scratch + 16], rax
    mov eax, 39 /* getpid */
    syscall
    mov rcx, [rip + scratch]
    mov r11, [rip + scratch + 8]
    mov rax, [rip + scratch + 16]

    xchg rdi, [rsp]
    .set .Lplace, 0
    .irp register, REGISTERS
    mov [rdi + .Lplace], \register
    .set .Lplace, .Lplace + 8
    .endr
    for_red_zone rsp-128, rdi+RED_ZONE
    pop qword ptr [rdi + FLAGS - 8]
    pushfq
    pop qword ptr [rdi + FLAGS]
    cld
    on_vectors xsave64, rdi
    .irp register, r15, r14, r13, r12, rbp, rbx
    pop \register
    .endr
    ret

.Lleaf:
    ret
.Lother_leaf:
    ret
.Lleaf_with_argument:
    ret 8

    .data
scratch: .zero 24
onward: .quad .Lonward
leaf: .quad .Lleaf
next_leaf: .quad .Lleaf
other_leaf: .quad .Lother_leaf

    .section .note.GNU-stack, "", @progbits
