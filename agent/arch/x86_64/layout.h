/* What the stubs and trampoline.S agree on. */
#pragma once

/* A function that begins with its loop has locals below the stack pointer when its entry sled
 * fires again, so a stub steps over this much before it pushes. */
#define RED_ZONE 128

/* A hook stub that returns to its sled ends with the address at which the host goes on. It lies
 * this far after the stub's own return address, where the trampolines' unwind rules look for it. */
#define RESUME_AFTER_RETURN 5
