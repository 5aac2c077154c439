/* The way from a hook to code that may use libc or vector registers. */
#pragma once

/* Runs `work` with the whole state of the CPU, and errno, saved around it. Context: any. */
void xa_outside(void (*work)(void *), void *argument);
