/* Saves what a hook may change, calls it, and restores. The compiler assumes that a sled changes
 * nothing, so that is r0 to r3 and the flags; r12 and the host's lr are in the stub's frame. Hooks
 * leave the floating-point registers alone, except inside xa_arch_call_out.
 *
 * There are two sets of unwind rules. DWARF's, which debuggers read, lead to the host's function.
 * EHABI's, for everyone else, lead to its caller: they have one rule for a whole function, and the
 * host's describes a frame that is not there when its sleds run. */
#include "agent/arch/arm/layout.h"

        .syntax unified
        .arm
        .fpu vfpv3
        .cfi_sections .debug_frame
        .text

#define SAVED 24

#define DW_CFA_expression 0x10
#define DW_OP_deref 0x06
#define DW_OP_plus_uconst 0x23
#define DW_OP_breg_sp 0x7d
#define DW_OP_breg_lr 0x7e

.macro begin name
        .p2align 5
        .globl \name
        .hidden \name
        .type \name, %function
\name:
        .fnstart
        .cfi_startproc
.endm

.macro end name
        .cfi_endproc
        .fnend
        .size \name, . - \name
.endm

/* Called by a stub. The host's pc is a word of the stub, and has a column of its own. */
.macro from_stub name, hook
begin \name
        .save {r12, lr}
        .cfi_signal_frame
        .cfi_return_column pc
        .cfi_def_cfa_offset STUB_FRAME
        .cfi_offset lr, STUB_FRAME_LR - STUB_FRAME
        .cfi_escape DW_CFA_expression, 15, 2, DW_OP_breg_lr, HOST_PC_AFTER_RETURN
        push {r0-r4, lr}
        .pad #4
        .save {r0-r4}
        .cfi_adjust_cfa_offset SAVED
        .cfi_rel_offset r4, 16
        .cfi_escape DW_CFA_expression, 15, 5, DW_OP_breg_sp, SAVED - 4, DW_OP_deref, \
                DW_OP_plus_uconst, HOST_PC_AFTER_RETURN
        mrs r4, apsr
        mov r2, r0
        ldr r0, [lr, #EVENT_AFTER_RETURN]
        add r1, sp, #SAVED + STUB_FRAME
        bl \hook
        msr APSR_nzcvqg, r4
        pop {r0-r4, pc}
end \name
.endm

from_stub xa_trampoline_enter, xa_hook_enter
from_stub xa_trampoline_exit, xa_hook_exit

/* Every convention makes the callee keep d8 to d15. */
begin xa_arch_call_out
        push {r4, r5, r11, lr}
        .save {r4, r5, r11, lr}
        .cfi_adjust_cfa_offset 16
        .cfi_rel_offset r4, 0
        .cfi_rel_offset r5, 4
        .cfi_rel_offset r11, 8
        .cfi_rel_offset lr, 12
        add r11, sp, #8
        .setfp r11, sp, #8
        .cfi_def_cfa r11, 8
        bic sp, sp, #7
        ldr r5, 2f
1:      ldrb r5, [pc, r5]
        vmrs r4, fpscr
        vpush {d0-d7}
        cmp r5, #0
        beq 3f /* Where d16 is missing, even a failed condition need not spare the trap. */
        vpush {d16-d31}
3:      mov r2, r0
        mov r0, r1
        blx r2
        cmp r5, #0
        beq 4f
        vpop {d16-d31}
4:      vpop {d0-d7}
        vmsr fpscr, r4
        sub sp, r11, #8
        pop {r4, r5, r11, pc}
2:      .word xa_has_32_doubles - (1b + 8)
end xa_arch_call_out

        .hidden xa_has_32_doubles
        .section .note.GNU-stack, "", %progbits
