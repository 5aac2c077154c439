/* What the stubs and trampoline.S agree on. */
#pragma once

/* A hook stub pushes r12 and lr. */
#define STUB_FRAME 8
#define STUB_FRAME_LR 4

/* Where a hook stub's data lie, from the address at which its trampoline returns to it. */
#define EVENT_AFTER_RETURN 8
#define HOST_PC_AFTER_RETURN 12
