/* `vectors` is 0 for d0 to d15, and 1 for d0 to d31. The registers are laid out as r0 to r12, apsr,
 * fpscr, and the doubles from byte 64. All of this is Thumb. */
        .syntax unified
        .thumb
        .fpu vfpv3
        .text

.macro address_to register, symbol
        movw \register, :lower16:\symbol - (9f + 4)
        movt \register, :upper16:\symbol - (9f + 4)
9:      add \register, pc
.endm

/* Takes the registers' address in lr. */
.macro each_double operation
        address_to r0, vectors
        ldr r0, [r0]
        add r1, lr, #64
        \operation r1!, {d0-d15}
        cbz r0, 1f
        \operation r1, {d16-d31}
1:
.endm

        .globl call_with
        .type call_with, %function
call_with:
        push {r3-r11, lr}
        vpush {d8-d15}
        push {r1, r2}
        mov lr, r0
        each_double vldmia
        ldrd r0, r1, [lr, #52]
        bic r1, r1, #0x3f0000 /* No short vectors, */
        bic r1, r1, #0xff00   /* and no traps. */
        vmsr fpscr, r1
        msr APSR_nzcvqg, r0
        ldm lr, {r0-r12}
        ldr lr, [sp, #4]
        blx lr

        ldr lr, [sp], #8
        stm lr, {r0-r12}
        mrs r0, apsr
        vmrs r1, fpscr
        strd r0, r1, [lr, #52]
        each_double vstmia
        movs r0, #0
        vmsr fpscr, r0
        vpop {d8-d15}
        pop {r3-r11, pc}

/* Changes all that a function may, and the rounding mode. */
        .globl spoil
        .type spoil, %function
spoil:
        address_to r0, spoilings
        ldr r1, [r0]
        adds r1, #1
        str r1, [r0]
        address_to r0, vectors
        ldr r0, [r0]
        .irp n, 0,1,2,3,4,5,6,7
        vmov d\n, r0, r0
        .endr
        cmp r0, #0
        beq 1f
        .irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        vmov d\n, r0, r0
        .endr
1:      .irp n, 0,1,2,3,12
        mov r\n, #0
        .endr
        vmsr fpscr, r0
        msr APSR_nzcvqg, r0
        bx lr

        .section .note.GNU-stack, "", %progbits
