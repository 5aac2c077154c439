/* `vectors` is 0 for NEON, 1 for SVE, and 2 for SME's streaming mode. The registers are laid out as
 * x0 to x29, nzcv, fpsr, fpcr; the vectors from byte 512; the predicates and ffr after them. */
        .arch_extension sve
        .arch_extension sme
        .text

#define FPCR_MODES 0x07c00000 /* No traps. */

.macro load_vectors_to register
        adrp x\register, vectors
        ldr w\register, [x\register, :lo12:vectors]
.endm

.macro each_general operation
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
        \operation x\n, [x30, #8 * \n]
        .endr
.endm

/* Takes the registers' address in x30, and `vectors` in w0. */
.macro each_vector operation
        add x1, x30, #512
        add x2, x1, #8192
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        cbnz w0, 1f
        \operation q\n, [x1, #16 * \n]
        b 2f
1:      \operation z\n, [x1, #\n, mul vl]
        .if \n < 16
        \operation p\n, [x2, #\n, mul vl]
        .endif
2:
        .endr
.endm

        .globl call_with
        .type call_with, %function
call_with:
        sub sp, sp, #256
        .irp n, 19,20,21,22,23,24,25,26,27,28,29,30
        str x\n, [sp, #8 * \n]
        .endr
        .irp n, 8,9,10,11,12,13,14,15
        str d\n, [sp, #8 * \n]
        .endr
        stp x1, x2, [sp]
        mov x30, x0

        load_vectors_to 0
        tbz w0, #1, 3f
        smstart sm
3:      tbz w0, #0, 3f
        ptrue p0.b, vl3
        wrffr p0.b
3:      each_vector ldr
        ldp x0, x1, [x30, #240]
        ldr x2, [x30, #256]
        and x2, x2, #FPCR_MODES
        msr nzcv, x0
        msr fpsr, x1
        msr fpcr, x2
        each_general ldr
        ldr x30, [sp, #8]
        blr x30

        ldr x30, [sp]
        each_general str
        mrs x0, nzcv
        mrs x1, fpsr
        mrs x2, fpcr
        stp x0, x1, [x30, #240]
        str x2, [x30, #256]
        msr fpcr, xzr
        load_vectors_to 0
        each_vector str
        tbz w0, #0, 3f
        rdffr p0.b
        str p0, [x2, #16, mul vl]
3:      tbz w0, #1, 3f
        smstop sm
3:
        .irp n, 8,9,10,11,12,13,14,15
        ldr d\n, [sp, #8 * \n]
        .endr
        .irp n, 19,20,21,22,23,24,25,26,27,28,29,30
        ldr x\n, [sp, #8 * \n]
        .endr
        add sp, sp, #256
        ret

/* Changes all that a function may, and the rounding mode. */
        .globl spoil
        .type spoil, %function
spoil:
        adrp x0, spoilings
        ldr w1, [x0, :lo12:spoilings]
        add w1, w1, #1
        str w1, [x0, :lo12:spoilings]
        load_vectors_to 0
        cbz w0, 1f
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        pfalse p\n\().b
        .endr
        setffr
1:      .irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        movi v\n\().2d, #0
        .endr
        .irp n, 8,9,10,11,12,13,14,15
        fmov d\n, d\n
        .endr
        msr nzcv, xzr
        msr fpsr, xzr
        msr fpcr, xzr
        .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18
        mov x\n, #0
        .endr
        ret

        .section .note.GNU-stack, "", %progbits
