/* Saves what a hook may change, calls it, and restores. The compiler assumes that a sled changes
 * nothing, so that is every general register that a callee may use, and the flags. Hooks leave the
 * vector and x87 registers alone, except inside xa_arch_call_out. */
#include "agent/arch/x86_64/layout.h"

        .intel_syntax noprefix
        .text

#define SAVED 88 /* Ten words, and one that aligns the stack as it was on entry to a stub. */

#define DW_CFA_expression 0x10
#define DW_OP_deref 0x06
#define DW_OP_minus 0x1c
#define DW_OP_plus_uconst 0x23
#define DW_OP_const1u 0x08
#define DW_REG_RIP 16

.macro begin name
        .p2align 6
        .globl \name
        .hidden \name
        .type \name, @function
\name:
        .cfi_startproc
        endbr64
.endm

.macro end name
        .cfi_endproc
        .size \name, . - \name
.endm

/* lahf and seto cost a cycle or two, where pushf and popf cost twenty. */
.macro save flags=1
        lea rsp, [rsp - SAVED]
        .cfi_adjust_cfa_offset SAVED
        mov [rsp], rax
.if \flags
        lahf
        seto al
        mov [rsp + 8], rax
.endif
        mov [rsp + 16], rcx
        mov [rsp + 24], rdx
        mov [rsp + 32], rsi
        mov [rsp + 40], rdi
        mov [rsp + 48], r8
        mov [rsp + 56], r9
        mov [rsp + 64], r10
        mov [rsp + 72], r11
.endm

.macro restore flags=1, extra=0
.if \flags
        mov rax, [rsp + 8]
        add al, 0x7f
        sahf
.endif
        mov rax, [rsp]
        mov rcx, [rsp + 16]
        mov rdx, [rsp + 24]
        mov rsi, [rsp + 32]
        mov rdi, [rsp + 40]
        mov r8, [rsp + 48]
        mov r9, [rsp + 56]
        mov r10, [rsp + 64]
        mov r11, [rsp + 72]
        lea rsp, [rsp + SAVED + \extra]
        .cfi_adjust_cfa_offset -(SAVED + \extra)
.endm

/* Called by a stub, with the event and the red zone above the return address. Stubs have no unwind
 * tables, so these rules step over the stub, to the host's function. */
#define TO_HOST_SP (16 + RED_ZONE)
.macro from_stub name, hook
begin \name
        .cfi_def_cfa_offset TO_HOST_SP
        .cfi_escape DW_CFA_expression, DW_REG_RIP, 6, DW_OP_const1u, TO_HOST_SP, DW_OP_minus, \
                DW_OP_deref, DW_OP_plus_uconst, RESUME_AFTER_RETURN
        save
        mov rdx, rdi
        mov edi, [rsp + SAVED + 8]
        lea rsi, [rsp + SAVED + TO_HOST_SP]
        call \hook
        restore
        ret 8 + RED_ZONE
end \name
.endm

from_stub xa_trampoline_enter, xa_hook_enter
from_stub xa_trampoline_tail, xa_hook_exit

/* Jumped to, with the event below the function's return address. No calling convention keeps the
 * flags across a call, or returns anything in them. */
begin xa_trampoline_exit
        .cfi_def_cfa_offset 16
        lea rsp, [rsp - 8]
        .cfi_adjust_cfa_offset 8
        save flags=0
        mov edi, [rsp + SAVED + 8]
        lea rsi, [rsp + SAVED + 16]
        call xa_hook_exit
        restore flags=0, extra=16
        ret
end xa_trampoline_exit

/* Called by an event sled, with the hook's arguments in place and the stack at any alignment. The
 * exported name is the one that the compiler links the sled to. */
.macro from_event name, exported, hook
begin \name
        .weak \exported
        .type \exported, @function
\exported:
        save
        mov [rsp + 80], rbp
        .cfi_rel_offset rbp, 80
        mov rbp, rsp
        .cfi_def_cfa_register rbp
        and rsp, -16
        call \hook
        mov rsp, rbp
        .cfi_def_cfa_register rsp
        mov rbp, [rsp + 80]
        .cfi_restore rbp
        restore
        ret
end \name
.endm

from_event xa_trampoline_custom_event, __xray_CustomEvent, xa_hook_custom_event
from_event xa_trampoline_typed_event, __xray_TypedEvent, xa_hook_typed_event

/* x87, SSE, AVX, AVX-512 and APX. AMX is left out: it takes 8 KiB, and libc does not use it. */
#define XSAVE_PARTS 0x800e7
#define XSAVE_SIZE 2752
#define XSAVE_HEADER 512

begin xa_arch_call_out
        push rbp
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset rbp, 0
        mov rbp, rsp
        .cfi_def_cfa_register rbp
        sub rsp, XSAVE_SIZE
        and rsp, -64
        mov rcx, rdi
        mov rdi, rsi
        cmp byte ptr [rip + xa_has_xsave], 0
        je 1f

        xor edx, edx
        .irp word, 0, 1, 2, 3, 4, 5, 6, 7
        mov [rsp + XSAVE_HEADER + 8 * \word], rdx /* xrstor faults on stray bits here. */
        .endr
        mov eax, XSAVE_PARTS
        xsave64 [rsp]
        emms /* A long double may be on its way out, and C code expects an empty x87 stack. */
        call rcx
        xor edx, edx
        mov eax, XSAVE_PARTS
        xrstor64 [rsp]
        jmp 2f

1:      fxsave64 [rsp]
        emms
        call rcx
        fxrstor64 [rsp]

2:      leave
        .cfi_def_cfa rsp, 8
        .cfi_restore rbp
        ret
end xa_arch_call_out

        .hidden xa_has_xsave
        .section .note.GNU-stack, "", @progbits
