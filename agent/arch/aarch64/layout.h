/* What the C code and trampoline.S agree on. */
#pragma once

/* Every stub starts by pushing this much: x16, and above it x30, where cpu.h finds it. */
#define STUB_FRAME 16
#define STUB_FRAME_X30 8
#define PUSH_STUB_FRAME 0xa9bf7bf0U /* stp x16, x30, [sp, #-16]! */
#define POP_STUB_FRAME 0xa8c17bf0U  /* ldp x16, x30, [sp], #16 */

/* Where a hook stub's data lie, from the address at which its trampoline returns to it. */
#define EVENT_AFTER_RETURN 8
#define HOST_PC_AFTER_RETURN 12

/* What an event sled has pushed by the time of its call. */
#define CUSTOM_EVENT_PUSHED 16
#define TYPED_EVENT_PUSHED 32

/* Bits of xa_vector_units. */
#define HAS_SVE_BIT 0
#define HAS_SME_BIT 1
