/* More text than a branch can cross. */
        .text
        .skip MEBIBYTES << 20
        .section .note.GNU-stack, "", %progbits
