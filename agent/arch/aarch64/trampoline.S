/* Saves what a hook may change, calls it, and restores. The compiler assumes that a sled changes
 * nothing, so that is x0 to x18 and the flags; x16 and the host's x30 are in the stub's frame.
 * Hooks leave the vector registers alone, except inside xa_arch_call_out. */
#include "agent/arch/aarch64/layout.h"

        .arch_extension sve
        .arch_extension sme
        .text

#define SAVED 160
#define SAVED_X30 144

#define DW_CFA_expression 0x10
#define DW_OP_deref 0x06
#define DW_OP_plus_uconst 0x23
#define DW_OP_breg30 0x8e
#define DW_OP_breg_sp 0x8f

.macro begin name
        .p2align 6
        .globl \name
        .hidden \name
        .type \name, %function
\name:
        .cfi_startproc
.endm

.macro end name
        .cfi_endproc
        .size \name, . - \name
.endm

.macro save
        stp x0, x1, [sp, #-SAVED]!
        .cfi_adjust_cfa_offset SAVED
        stp x2, x3, [sp, #16]
        stp x4, x5, [sp, #32]
        stp x6, x7, [sp, #48]
        stp x8, x9, [sp, #64]
        stp x10, x11, [sp, #80]
        stp x12, x13, [sp, #96]
        stp x14, x15, [sp, #112]
        stp x17, x18, [sp, #128]
        mrs x16, nzcv
        stp x30, x16, [sp, #SAVED_X30]
.endm

.macro restore_flags_and_x30
        ldp x30, x16, [sp, #SAVED_X30]
        msr nzcv, x16
.endm

.macro restore_the_rest
        ldp x17, x18, [sp, #128]
        ldp x14, x15, [sp, #112]
        ldp x12, x13, [sp, #96]
        ldp x10, x11, [sp, #80]
        ldp x8, x9, [sp, #64]
        ldp x6, x7, [sp, #48]
        ldp x4, x5, [sp, #32]
        ldp x2, x3, [sp, #16]
        ldp x0, x1, [sp], #SAVED
        .cfi_adjust_cfa_offset -SAVED
.endm

/* The host's pc is a word of the stub. It takes x16's column, as x30 has a value of its own. gdb
 * heeds no return column on this CPU, but does pc's. */
.macro host_pc_by_x30
        .irp column, 16, 32
        .cfi_escape DW_CFA_expression, \column, 2, DW_OP_breg30, HOST_PC_AFTER_RETURN
        .endr
.endm

.macro host_pc_by_stack
        .irp column, 16, 32
        .cfi_escape DW_CFA_expression, \column, 6, DW_OP_breg_sp, (SAVED_X30 & 0x7f) | 0x80, \
                SAVED_X30 >> 7, DW_OP_deref, DW_OP_plus_uconst, HOST_PC_AFTER_RETURN
        .endr
.endm

/* Called by a stub. Stubs have no unwind tables, so these rules step over the stub, to the host's
 * function. That has made no call, and may have no frame, which to unwinders is a signal's doing:
 * libgcc would otherwise take it for its own caller, whose stack pointer is the same. */
.macro from_stub name, hook, arguments, pushed=0
begin \name
        .cfi_signal_frame
        .cfi_return_column x16
        .cfi_def_cfa_offset STUB_FRAME + \pushed
        .cfi_offset x30, STUB_FRAME_X30 - STUB_FRAME - \pushed
        host_pc_by_x30
        bti c
        save
        host_pc_by_stack
        \arguments
        bl \hook
        restore_flags_and_x30
        host_pc_by_x30
        restore_the_rest
        ret
end \name
.endm

.macro exit_arguments
        ldr w0, [x30, #EVENT_AFTER_RETURN]
        add x1, sp, #SAVED + STUB_FRAME
.endm

.macro entry_arguments
        mov x2, x0
        exit_arguments
.endm

.macro arguments_in_place
.endm

from_stub xa_trampoline_enter, xa_hook_enter, entry_arguments
from_stub xa_trampoline_exit, xa_hook_exit, exit_arguments
from_stub xa_trampoline_custom_event, xa_hook_custom_event, arguments_in_place, CUSTOM_EVENT_PUSHED
from_stub xa_trampoline_typed_event, xa_hook_typed_event, arguments_in_place, TYPED_EVENT_PUSHED

/* The names that the compiler links event sleds to. Only a sled that another runtime has switched
 * on comes here. */
.macro exported name, hook
        .p2align 2
        .weak \name
        .type \name, %function
\name:
        .cfi_startproc
        bti c
        save
        .cfi_rel_offset x30, SAVED_X30
        bl \hook
        restore_flags_and_x30
        .cfi_restore x30
        restore_the_rest
        ret
end \name
.endm

exported __xray_CustomEvent, xa_hook_custom_event
exported __xray_TypedEvent, xa_hook_typed_event

.macro each_z operation
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        \operation z\n, [x9, #\n, mul vl]
        .endr
.endm

.macro each_p operation
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        \operation p\n, [sp, #\n, mul vl]
        .endr
.endm

.macro each_q operation
        \operation q0, q1, [sp, #0]
        \operation q2, q3, [sp, #32]
        \operation q4, q5, [sp, #64]
        \operation q6, q7, [sp, #96]
        \operation q8, q9, [sp, #128]
        \operation q10, q11, [sp, #160]
        \operation q12, q13, [sp, #192]
        \operation q14, q15, [sp, #224]
        \operation q16, q17, [sp, #256]
        \operation q18, q19, [sp, #288]
        \operation q20, q21, [sp, #320]
        \operation q22, q23, [sp, #352]
        \operation q24, q25, [sp, #384]
        \operation q26, q27, [sp, #416]
        \operation q28, q29, [sp, #448]
        \operation q30, q31, [sp, #480]
.endm

#define FFR_PLACE 16       /* After the 16 predicates. */
#define PREDICATE_VECTORS 3 /* The room for all 17, in vectors. */
#define STREAMING_BIT 0

/* SVE's registers lie at sp: the predicates, ffr, and from x9 on the vectors. */
.macro save_scalable
        addvl x9, sp, #-32
        addvl sp, x9, #-PREDICATE_VECTORS
        each_z str
        each_p str
.endm

.macro restore_scalable
        addvl x9, sp, #PREDICATE_VECTORS
        each_p ldr
        each_z ldr
.endm

begin xa_arch_call_out
        bti c
        stp x29, x30, [sp, #-32]!
        .cfi_def_cfa_offset 32
        .cfi_offset x29, -32
        .cfi_offset x30, -24
        mov x29, sp
        .cfi_def_cfa_register x29
        mrs x9, fpsr
        mrs x10, fpcr
        stp x9, x10, [x29, #16]
        and sp, x29, #-16
        mov x11, x0
        mov x0, x1

        adrp x10, xa_vector_units
        ldr w10, [x10, :lo12:xa_vector_units]
        tbz w10, #HAS_SME_BIT, 1f
        mrs x9, svcr
        tbnz x9, #STREAMING_BIT, .Lstreaming
1:      tbnz w10, #HAS_SVE_BIT, .Lscalable

        sub sp, sp, #32 * 16
        each_q stp
        blr x11
        each_q ldp
        b .Lleave

        /* In SME's streaming mode, libc's vector instructions are illegal, and so is ffr. */
.Lstreaming:
        save_scalable
        smstop sm
        blr x11
        smstart sm
        restore_scalable
        b .Lleave

.Lscalable:
        save_scalable
        rdffr p0.b
        str p0, [sp, #FFR_PLACE, mul vl]
        blr x11
        ldr p0, [sp, #FFR_PLACE, mul vl]
        wrffr p0.b
        restore_scalable

.Lleave:
        ldp x9, x10, [x29, #16]
        msr fpsr, x9
        msr fpcr, x10
        mov sp, x29
        .cfi_def_cfa_register sp
        ldp x29, x30, [sp], #32
        .cfi_def_cfa_offset 0
        .cfi_restore x29
        .cfi_restore x30
        ret
end xa_arch_call_out

        .hidden xa_vector_units
        .section .note.GNU-stack, "", %progbits

/* Says that this file has its landing pads: a linker guards a program only if all its parts do. */
        .section .note.gnu.property, "a", %note
        .p2align 3
        .word 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
        .asciz "GNU"
        .word 0xc0000000, 4, 1, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI */
