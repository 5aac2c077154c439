/* Functions that compilers and linkers give awkward shapes. It is built in many ways. */
#include "tests/support/programs/stage.h"

#define WHOLE __attribute__((noinline))

/* Several sizes, so that at -Os some of the functions that follow start at odd addresses. */
#define LOOP_HEADS(n)                                                     \
  WHOLE void keeps_locals_##n(volatile int *p, volatile long *out) {      \
    volatile long r[2];                                                   \
    do {                                                                  \
      r[*p == 5] = 41 + (n);                                              \
      *out = r[1]; /* NOLINT(clang-analyzer-core.uninitialized.Assign) */ \
    } while (--*p > 0);                                                   \
  }                                                                       \
  WHOLE void ends_in_its_jump_##n(volatile int *p) {                      \
    while (*p > 0) {                                                      \
      if (p[1]) p[2] += (n) * 100;                                        \
      --*p;                                                               \
    }                                                                     \
  }                                                                       \
  WHOLE void switches_##n(volatile int *p) {                              \
    for (;;) {                                                            \
      switch (--*p & 7) {                                                 \
        case 0:                                                           \
          return;                                                         \
        case 1:                                                           \
          p[1] = (n);                                                     \
          break;                                                          \
        case 2:                                                           \
          p[2] = 7;                                                       \
          break;                                                          \
        case 4:                                                           \
          p[3] = 1;                                                       \
          break;                                                          \
        case 5:                                                           \
          p[4] = 1;                                                       \
          break;                                                          \
        case 7:                                                           \
          p[5] = 1;                                                       \
          break;                                                          \
      }                                                                   \
    }                                                                     \
  }                                                                       \
  static UNSEEN long loop_heads_##n(void) {                               \
    volatile int p[6] = {5};                                              \
    volatile long out = 0;                                                \
    keeps_locals_##n(p, &out);                                            \
    CHECK(out == 41 + (n));                                               \
    p[0] = p[1] = 3;                                                      \
    ends_in_its_jump_##n(p);                                              \
    long sum = p[2];                                                      \
    p[0] = 8;                                                             \
    switches_##n(p);                                                      \
    return sum + p[1];                                                    \
  }

LOOP_HEADS(1)
LOOP_HEADS(2)
LOOP_HEADS(3)

static volatile long taken;

WHOLE void target(long amount) {
  taken += amount;
}

/* At -Os a conditional tail call, and on ARM32 a conditional return. */
WHOLE void maybe_calls(long n) {
  if (n % 4 == 0) target(n % 3);
}

WHOLE long twin_a(long n) {
  BODY();
  return n * 3 + 1;
}

WHOLE long twin_b(long n) {
  BODY();
  return n * 3 + 1;
}

WHOLE long step(long n) {
  maybe_calls(n);
  return (loop_heads_1() + loop_heads_2() + loop_heads_3() + twin_a(n) + twin_b(n)) % 1000;
}

/* The pause in the middle lets the governor act, however busy the machine is. */
int main(void) {
  int64_t sum = 0;
  for (long i = 0, count = times(); i < count; i++) {
    sum += step(i);
    if (i == count / 2 && getenv("SETTLE")) sleep_ms(100);
  }
  report("sum", sum);
  report("taken", taken);
  return 0;
}
