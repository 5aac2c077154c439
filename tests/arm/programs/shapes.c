#include "tests/arm/programs/shapes.h"

#include <stdarg.h>

static volatile int sink;
static int (*volatile pointer)(int, int, int, int) = digits;

/* ARM32: bxne lr. */
void returns_early(int skips) {
  if (skips) return;
  leaf();
  sink++;
}

/* ARM32: popne {..., pc}. */
int returns_midway(int stops) {
  leaf();
  if (stops) return stops;
  leaf();
  sink++;
  return stops;
}

void tail_calls_if(int calls) {
  if (calls) leaf();
}

/* The target is in r12, or with BTI in x16 or x17. */
int tail_calls_through_pointer(int a, int b, int c, int d) {
  return pointer(a, b, c, d);
}

/* ARM32 pops an odd number of registers. */
int saves_many(int seed) {
  volatile int source = seed;
  int a = source, b = source, c = source, d = source, e = source, f = source, g = source;
  leaf();
  source = a, source += b, source += c, source += d, source += e, source += f, source += g;
  return source;
}

/* ARM32 has more on the stack than it pushed with lr. */
int adds_up(int count, ...) {
  va_list numbers;
  va_start(numbers, count);
  double sum = 0;
  while (count-- > 0) sum += va_arg(numbers, double);
  va_end(numbers);
  leaf();
  return (int)sum;
}

struct quad makes_quad(double first) {
  return (struct quad){first, first + 1, first + 2, first + 3};
}

/* AArch64 passes the result's address in x8. */
struct large makes_large(long first) {
  return (struct large){{first, [7] = first + 7}};
}

/* The entry sled is the head of the loop. */
void spins(volatile int *count) {
  while (--*count > 0) {
  }
}

/* And here only a table's entry leads back to it, for case 0. */
void interprets(const volatile unsigned char *code, volatile int *state) {
  for (;;) {
    switch (code[state[0]++]) {
      case 0:
        continue;
      case 1:
        state[1] += 3;
        return;
      case 2:
        state[1] ^= 5;
        return;
      case 3:
        state[1] *= 7;
        return;
      case 4:
        state[1] <<= 1;
        return;
      case 5:
        state[1] |= 9;
        return;
      default:
        return;
    }
  }
}
