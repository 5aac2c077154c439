/* The parts of registers.c that know a CPU: spoil_registers(), and a list of CPU_CHECKS. */
#pragma once

#include "tests/support/programs/stage.h"

#if defined(__x86_64__) || defined(__aarch64__)
static volatile long seed = 1;

static __attribute__((preserve_most)) void preserving(void) {
  BODY();
}

/* The values stay in scratch registers across the call. */
static UNSEEN void check_preserve_most(void) {
  long a = seed, b = seed * 2, c = seed * 3, d = seed * 4, e = seed * 5, f = seed * 6, g = seed * 7;
#define IN_REGISTERS \
  __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g))
  IN_REGISTERS;
  preserving();
  IN_REGISTERS;
  CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7);
}
#endif

#if defined(__x86_64__)
#include <immintrin.h>

static UNSEEN void spoil_registers(void) {
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroall");
  __asm__ volatile(
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15; pcmpeqd %%xmm\\n, %%xmm\\n; .endr;"
      ".rept 8; fld1; .endr; .rept 8; fstp %%st(0); .endr;"
      ".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11; mov $-1, %%\\r; .endr" ::
          : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
}

__attribute__((target("avx"))) __m256d wide(__m256d a, __m256d b) {
  return a + b;
}

static UNSEEN __attribute__((target("avx"))) void check_wide_with_avx(void) {
  __m256d a = {(double)seed, 2, 3, 4};
  __m256d sum = wide(a, a + a);
  CHECK(sum[0] == 3 && sum[1] == 6 && sum[2] == 9 && sum[3] == 12);
}

static UNSEEN void check_wide(void) {
  if (__builtin_cpu_supports("avx")) check_wide_with_avx();
}

long static_chain(void) {
  long chain;
  __asm__ volatile("mov %%r10, %0" : "=r"(chain));
  return chain;
}

static UNSEEN void check_static_chain(void) {
  long (*volatile nested)(void) = static_chain;
  CHECK(__builtin_call_with_static_chain(nested(), (void *)&seed) == (long)&seed);
}

#define CPU_CHECKS check_preserve_most, check_wide, check_static_chain

#elif defined(__aarch64__)

static UNSEEN void spoil_registers(void) {
  __asm__ volatile(
      ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      "movi v\\n\\().16b, #255\n.endr\n"
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\nmov x\\n, #-1\n.endr" ::
          : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",
            "x14", "x15", "x16", "x17");
}

#define CPU_CHECKS check_preserve_most

#else

static UNSEEN void spoil_registers(void) {
  __asm__ volatile(
      "mvn r0, #0\n.irp n,0,1,2,3,4,5,6,7\nvmov d\\n, r0, r0\n.endr\n"
      ".irp n,1,2,3,12\nmov r\\n, r0\n.endr" ::
          : "r0", "r1", "r2", "r3", "r12");
}

#define CPU_CHECKS

#endif
