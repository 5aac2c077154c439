/* A function for each condition and each way of leaving. It sets the flags to its argument, and
 * calls `stayed` unless the condition holds. Clang writes few of these on request. */
        .syntax unified
        .arm

.macro sled function, kind
8:      b . + 28
        .rept 6
        nop
        .endr
        .pushsection xray_instr_map, "ao", %progbits, \function
        .word 8b - ., \function - .
        .byte \kind, 0, 2, 0, 0, 0, 0, 0
        .popsection
.endm

.macro by_pop function, condition
        push {r4-r6, lr}
        sled \function, 1
        pop\condition {r4-r6, pc}
        pop {r4-r6, lr}
.endm

.macro by_lone_pop function, condition
        str lr, [sp, #-4]!
        sled \function, 1
        ldr\condition pc, [sp], #4
        ldr lr, [sp], #4
.endm

.macro by_pop_past_constants function, condition
        push {r4, lr}
        sled \function, 1
        b 1f
        .word 0
1:      pop\condition {r4, pc}
        pop {r4, lr}
.endm

.macro by_bx function, condition
        sled \function, 1
        bx\condition lr
.endm

.macro by_tail_call function, condition
        adr r12, 7f
        sled \function, 1
        bx\condition r12
.endm

.macro define function, way, condition
        .text
        .type \function, %function
\function:
        sled \function, 0
        msr APSR_nzcvq, r0
        \way \function, \condition
        push {r4, lr}
        bl stayed
        sled \function, 1
        pop {r4, pc}
7:      bx lr
        .size \function, . - \function
        .data
        .word \function
.endm

        .data
        .p2align 2
        .globl leavers
leavers:
        .irp way, by_pop, by_lone_pop, by_pop_past_constants, by_bx, by_tail_call
        .irp condition, eq, ne, cs, cc, mi, pl, vs, vc, hi, ls, ge, lt, gt, le
        define leaves_\way\()_if_\condition, \way, \condition
        .endr
        .endr
        .word 0

        .section .note.GNU-stack, "", %progbits
