/* Instructions, encoded by the assembler, with their costs as the processor's manual implies. */
    .intel_syntax noprefix

/* Laid out as struct expected_cost in test_cost.c. */
.macro per_lane flops, bytes, lane_flops, lane_bytes, lanes, instruction:vararg
    .p2align 7
    .long \flops, \bytes, \lane_flops, \lane_bytes, \lanes
1:  \instruction
    .org 1b + 16
    .asciz "\instruction"
.endm

.macro costs flops, bytes, instruction:vararg
    per_lane \flops, \bytes, 0, 0, 0, \instruction
.endm

    .section .rodata
    .globl expected_costs, expected_costs_end
    .p2align 7
expected_costs:
    /* x87 */
    costs 1, 0, fadd st(0), st(1)
    costs 1, 8, fmul qword ptr [rax]
    costs 1, 4, fidivr dword ptr [rax]
    costs 1, 0, fsqrt
    costs 0, 10, fld tbyte ptr [rax]
    costs 0, 4, fstp dword ptr [rax]
    costs 0, 0, fchs
    costs 0, 0, fucomi st(0), st(1)

    /* SSE */
    costs 1, 0, addsd xmm0, xmm1
    costs 1, 4, subss xmm0, [rax]
    costs 2, 16, mulpd xmm0, [rax]
    costs 4, 0, divps xmm0, xmm1
    costs 2, 0, sqrtpd xmm0, xmm1
    costs 4, 0, rcpps xmm0, xmm1
    costs 1, 0, rsqrtss xmm0, xmm1
    costs 2, 0, minpd xmm0, xmm1
    costs 1, 8, maxsd xmm0, [rip + 8]
    costs 2, 0, addsubpd xmm0, xmm1
    costs 4, 0, haddps xmm0, xmm1
    costs 7, 0, dpps xmm0, xmm1, 0xf1
    costs 3, 0, dppd xmm0, xmm1, 0x31
    costs 0, 8, movsd xmm0, qword ptr [rax]
    costs 0, 8, movhpd qword ptr [rax], xmm0
    costs 0, 8, movddup xmm0, qword ptr [rax]
    costs 0, 16, movntpd [rax], xmm0
    costs 0, 8, ucomisd xmm0, qword ptr [rax]
    costs 0, 0, cmpltpd xmm0, xmm1
    costs 0, 8, cvtps2pd xmm0, qword ptr [rax]
    costs 0, 0, xorps xmm0, xmm1
    costs 0, 0, roundsd xmm0, xmm1, 1
    costs 0, 16, paddd xmm0, [rax]
    costs 0, 0, pminsd xmm0, xmm1
    costs 0, 0, pmaddwd xmm0, xmm1

    /* AVX and FMA */
    costs 4, 32, vaddpd ymm0, ymm1, [rax]
    costs 8, 0, vmulps ymm0, ymm1, ymm2
    costs 1, 0, vsqrtsd xmm0, xmm1, xmm2
    costs 8, 32, vfmadd231pd ymm0, ymm1, [rax]
    costs 8, 0, vfnmsub132ps xmm0, xmm1, xmm2
    costs 2, 8, vfmsub213sd xmm0, xmm1, qword ptr [rax]
    costs 16, 0, vfmaddsub231ps ymm0, ymm1, ymm2
    costs 8, 0, vfmaddpd ymm0, ymm1, ymm2, ymm3
    costs 14, 0, vdpps ymm0, ymm1, ymm2, 0xff
    costs 0, 8, vbroadcastsd ymm0, qword ptr [rax]
    costs 0, 16, vextractf128 [rax], ymm0, 1
    costs 0, 0, vzeroupper
    per_lane 0, 0, 0, 8, 4, vmaskmovpd ymm0, ymm1, [rax]
    per_lane 0, 0, 0, 4, 4, vpmaskmovd [rax], xmm1, xmm0
    per_lane 0, 0, 0, 1, 16, maskmovdqu xmm0, xmm1
    per_lane 0, 0, 0, 8, 4, vgatherdpd ymm0, [rax + xmm1 * 8], ymm2
    per_lane 0, 0, 0, 4, 4, vgatherqps xmm0, [rax + ymm1 * 4], xmm2
    per_lane 0, 0, 0, 4, 2, vgatherqps xmm0, [rax + xmm1 * 4], xmm2
    per_lane 0, 0, 0, 4, 8, vpgatherdd ymm0, [rax + ymm1 * 4], ymm2

    /* AVX-512 */
    costs 8, 64, vaddpd zmm0, zmm1, [rax]
    costs 32, 0, vfmadd231ps zmm0, zmm17, zmm31
    costs 16, 8, vfmadd231pd zmm0, zmm1, qword ptr [rax]{1to8}
    costs 4, 0, vmulpd ymm16, ymm1, ymm2
    costs 8, 0, vrcp14pd zmm0, zmm1
    costs 16, 0, vrsqrt14ps zmm0, zmm1
    costs 32, 0, vaddph zmm0, zmm1, zmm2
    costs 64, 0, vdpbf16ps zmm0, zmm1, zmm2
    costs 0, 64, vmovupd [rax], zmm0
    costs 0, 0, vpternlogd zmm0, zmm1, zmm2, 0x96
    costs 0, 0, vmovapd zmm0{k1}, zmm1
    costs 0, 2, kmovw k1, word ptr [rax]
    per_lane 0, 0, 1, 0, 8, vaddpd zmm0{k1}, zmm1, zmm2
    per_lane 0, 0, 2, 4, 16, vfmadd231ps zmm0{k2}{z}, zmm1, [rax]
    per_lane 0, 8, 1, 0, 4, vmulpd ymm0{k1}, ymm1, qword ptr [rax]{1to4}
    per_lane 0, 0, 1, 8, 1, vaddsd xmm0{k1}, xmm1, qword ptr [rax]
    per_lane 0, 0, 0, 8, 8, vmovupd [rax]{k1}, zmm0
    per_lane 0, 0, 0, 1, 64, vmovdqu8 zmm0{k1}{z}, [rax]
    per_lane 0, 0, 0, 1, 32, vpcmpeqb k2{k1}, ymm0, [rax]
    per_lane 0, 0, 0, 4, 8, vcvtps2pd zmm0{k1}, ymmword ptr [rax]
    per_lane 0, 0, 0, 8, 8, vcompresspd [rax]{k1}, zmm0
    per_lane 0, 0, 0, 4, 16, vexpandps zmm0{k1}, [rax]
    per_lane 0, 0, 0, 8, 8, vgatherdpd zmm0{k1}, [rax + ymm1 * 8]
    per_lane 0, 0, 0, 4, 8, vscatterqps [rax + zmm1 * 4]{k1}, ymm0
    costs 0, 64, vpermpd zmm0{k1}, zmm1, [rax]
    costs 0, 8, vbroadcastsd zmm0{k1}, qword ptr [rax]

    /* Integers, the stack and strings */
    costs 0, 0, add rax, rbx
    costs 0, 0, mul rbx
    costs 0, 1, movzx eax, byte ptr [rax]
    costs 0, 8, add dword ptr [rax], 1
    costs 0, 16, lock xadd [rax], rbx
    costs 0, 8, cmovz rax, [rbx]
    costs 0, 8, mov rax, fs:[0x28]
    costs 0, 8, push rax
    costs 0, 16, push qword ptr [rax]
    costs 0, 8, pop rax
    costs 0, 8, leave
    costs 0, 8, call rax
    costs 0, 16, call qword ptr [rax]
    costs 0, 8, jmp qword ptr [rax]
    costs 0, 8, ret
    costs 0, 8, rep ret
    costs 0, 16, movsq
    per_lane 0, 0, 0, 2, 0, rep movsb
    per_lane 0, 0, 0, 8, 0, rep stosq
    per_lane 0, 0, 0, 1, 0, repne scasb

    /* These move nothing. */
    costs 0, 0, lea rax, [rbx + 8]
    costs 0, 0, nop dword ptr [rax + rax]
    costs 0, 0, prefetcht0 [rax]
    costs 0, 0, prefetchw [rax]
    costs 0, 0, clflush [rax]
    costs 0, 0, endbr64
    costs 0, 0, pause
    .p2align 7
expected_costs_end:

    .section .note.GNU-stack, "", @progbits
