/* Passes and returns values in every kind of register, while all that the agent calls out to spoils
 * as many as the ABI lets it. */
#include <complex.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/calls/programs/cpu_registers.h"
#include "tests/support/programs/stage.h"

int __xray_set_handler(void (*handler)(int32_t, int));
int __xray_patch(void);

static _Atomic long spoilings;

static UNSEEN void spoil(void) {
  spoil_registers();
  errno = EDOM;
  spoilings++;
}

/* The agent's own mappings come here. */
UNSEEN void *mmap64(void *address, size_t size, int protection, int flags, int file,
                    off64_t offset) {
#ifdef SYS_mmap2
  long pages = syscall(SYS_mmap2, address, size, protection, flags, file, (long)(offset / 4096));
#else
  long pages = syscall(SYS_mmap, address, size, protection, flags, file, offset);
#endif
  if (pages != -1) spoil();
  return (void *)pages;
}

/* Not static, so that they keep the ABI's conventions. */
double doubles(double a, double b, double c, double d, double e, double f, double g, double h) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

long double extended(long double x) {
  return x * 3;
}

long double complex extended_pair(long double complex z) {
  return z + z;
}

double variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count-- > 0) sum += va_arg(list, double) * va_arg(list, int);
  va_end(list);
  return sum;
}

struct large {
  long words[9];
};

struct large large(struct large value) {
  value.words[8] += value.words[0];
  return value;
}

struct homogeneous {
  double x, y, z, w;
};

struct homogeneous homogeneous(struct homogeneous v) {
  return (struct homogeneous){v.w, v.z, v.y, v.x};
}

struct pair {
  long a, b;
};

struct pair integers(long a, long b, long c, long d) {
  return (struct pair){a + 2 * b, 3 * c + 4 * d};
}

double mixed(long a, long b, long c, long d, double e, double f) {
  return (double)(a + 2 * b + 3 * c + 4 * d) + 5 * e + 6 * f;
}

static double (*volatile to_mixed)(long, long, long, long, double, double) = mixed;

double indirect_tail(long a, long b, long c, long d, double e, double f) {
  __attribute__((musttail)) return to_mixed(d, c, b, a, f, e);
}

static volatile long one = 1;

static UNSEEN void check_doubles(void) {
  double x = (double)one;
  CHECK(doubles(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7) == 204);
}

static UNSEEN void check_extended(void) {
  CHECK(extended(one + 0.5L) == 4.5L);
  long double complex z = extended_pair(one + 2.0L * I);
  CHECK(creall(z) == 2 && cimagl(z) == 4);
}

static UNSEEN void check_variadic(void) {
  CHECK(variadic(3, (double)one, 2, 3.0, 4, 5.0, 6) == 44);
}

static UNSEEN void check_large(void) {
  CHECK(large((struct large){{one, [8] = 8}}).words[8] == 9);
}

static UNSEEN void check_homogeneous(void) {
  struct homogeneous v = homogeneous((struct homogeneous){(double)one, 2, 3, 4});
  CHECK(v.x == 4 && v.y == 3 && v.z == 2 && v.w == 1);
}

static UNSEEN void check_integers(void) {
  struct pair pair = integers(one, one + 1, one + 2, one + 3);
  CHECK(pair.a == 5 && pair.b == 25);
}

static UNSEEN void check_indirect_tail(void) {
  CHECK(indirect_tail(one, 2, 3, 4, 5, 6) == 80);
}

static void (*const checks[])(void) = {check_doubles,       check_extended,    check_variadic,
                                       check_large,         check_homogeneous, check_integers,
                                       check_indirect_tail, CPU_CHECKS};
enum { CHECKS = sizeof checks / sizeof *checks };

static UNSEEN void *run_check(void *check) {
  errno = EILSEQ;
  (*(void (**)(void))check)();
  CHECK(errno == EILSEQ);
  return NULL;
}

/* Each check makes a thread's first call, for which the agent must map memory. */
static UNSEEN void first_calls(void) {
  for (size_t i = 0; i < CHECKS; i++) join(spawn(run_check, (void *)&checks[i]));
  report("spoiled", spoilings >= CHECKS);
}

static UNSEEN void spoiling_handler(int32_t function, int kind) {
  (void)function;
  (void)kind;
  spoil();
}

/* Every entry, exit and tail call leaves the hooks. */
static UNSEEN void every_event(void) {
  __xray_set_handler(spoiling_handler);
  CHECK(__xray_patch() == 1);
  first_calls();
}

/* Through waking the governor, the switch, and then a new thread's first counted call. */
static UNSEEN void hot(void) {
  for (long round = times(); round > 0; round--) {
    for (size_t i = 0; i < CHECKS; i++) run_check((void *)&checks[i]);
  }
  sleep_ms(50);
  first_calls();
}

SCENES(SCENE(first_calls), SCENE(every_event), SCENE(hot))
