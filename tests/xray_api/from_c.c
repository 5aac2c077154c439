/* The API from C, declared as docs/xray-api.md shows: the calls that came with clang 20, and a
 * handler that spoils every register that it may. */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNTRACED __attribute__((xray_never_instrument)) static
#define TRACED __attribute__((noinline))

int __xray_set_handler(void (*handler)(int32_t id, int kind));
int __xray_set_customevent_handler(void (*handler)(void *data, size_t size));
int __xray_patch(void);
uintptr_t __xray_function_address(int32_t id);
size_t __xray_max_function_id(void);
size_t __xray_num_objects(void);
int __xray_patch_object(int32_t object);
int __xray_unpatch_object(int32_t object);
int __xray_patch_function_in_object(int32_t function, int32_t object);
int __xray_unpatch_function_in_object(int32_t function, int32_t object);
uintptr_t __xray_function_address_in_object(int32_t function, int32_t object);
size_t __xray_max_function_id_in_object(int32_t object);
int32_t __xray_pack_id(int32_t function, int32_t object);
int32_t __xray_unpack_function_id(int32_t id);
int32_t __xray_unpack_object_id(int32_t id);

int twice(int value); /* In library.c. */

static int events;

UNTRACED void spoil_registers(void) {
#if defined(__x86_64__)
  __asm__ volatile(
      ".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n mov $-1, %%\\r\n .endr\n"
      ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pcmpeqd %%xmm\\n, %%xmm\\n\n .endr\n"
      ".rept 8\n fld1\n .endr\n .rept 8\n fstp %%st\n .endr" ::
          : "cc");
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroall");
#elif defined(__aarch64__)
  __asm__ volatile(
      ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\n mov x\\n, #-1\n .endr\n"
      ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      " movi v\\n\\().16b, #255\n .endr" ::
          : "cc");
#else
  __asm__ volatile(
      ".irp n, 0,1,2,3,12\n mvn r\\n, #0\n .endr\n"
      ".irp n, 0,1,2,3,4,5,6,7\n vmov d\\n, r0, r0\n .endr" ::
          : "cc");
#endif
}

UNTRACED void spoil(int32_t id, int kind) {
  char *text = NULL;
  if (asprintf(&text, "%f %Lf", id / 3.0, kind / 7.0L) > 0) events++;
  free(text);
  errno = EDOM;
  void (*volatile last)(void) = spoil_registers;
  last();
}

UNTRACED void spoil_at_event(void *data, size_t size) {
  spoil((int32_t)size, data != NULL);
}

struct four {
  double a, b, c, d;
};

TRACED double many(int a, double b, long c, float d, int e, double f, int g, int h, int i, int j) {
  return a + 2 * b + 3 * (double)c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

TRACED struct four turn(struct four in) {
  return (struct four){in.b, in.c, in.d, in.a};
}

TRACED long double third(long double value) {
  return value / 3;
}

TRACED double sum(int count, ...) {
  va_list values;
  va_start(values, count);
  double total = 0;
  while (count-- > 0) total += va_arg(values, double);
  va_end(values);
  return total;
}

TRACED double across_event(double a, double b, long c) {
  double product = a * b;
  __xray_customevent("event", 5);
  return product + a - b + (double)c;
}

#if defined(__x86_64__)
typedef double wide __attribute__((vector_size(32)));

TRACED __attribute__((target("avx"))) wide square(wide value) {
  return value * value;
}

TRACED __attribute__((target("avx"))) double upper_half(double value) {
  return square((wide){0, 0, 0, value})[3];
}
#endif

UNTRACED void registers(void) {
  __xray_set_handler(spoil);
  __xray_set_customevent_handler(spoil_at_event);
  __xray_patch();
  volatile int one = 1;
  errno = 0;
  double mixed = many(one, 2, 3, 4, 5, 6, 7, 8, 9, 10);
  struct four four = turn((struct four){one, 2, 3, 4});
  long double part = third(one * 4.5L);
  double total = sum(3, one * 1.0, 2.0, 4.0) + across_event(one * 2, 5, 100);
  double upper = 9;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx")) upper = upper_half(one * 3);
#endif
  printf("errno %d: %g %g%g%g%g %Lg %g %g %s", errno, mixed, four.a, four.b, four.c, four.d, part,
         total, upper, events >= 10 ? "handled" : "unhandled");
}

UNTRACED void print(int32_t id, int kind) {
  printf("%d.%d:%d%s ", __xray_unpack_object_id(id), __xray_unpack_function_id(id), kind,
         __xray_function_address(id) == (uintptr_t)twice ? "" : "?");
}

UNTRACED void then(int result) {
  printf("=%d\n", result);
  twice(1);
}

UNTRACED void objects(void) {
  printf("%zu %zu %zu %d %d ", __xray_num_objects(), __xray_max_function_id_in_object(1),
         __xray_max_function_id_in_object(2),
         __xray_max_function_id_in_object(0) == __xray_max_function_id(),
         __xray_function_address_in_object(1, 1) == (uintptr_t)twice);
  printf("%x ", (unsigned)__xray_pack_id(5, 200));
  then(__xray_set_handler(print));
  then(__xray_patch_object(1));
  then(__xray_unpatch_function_in_object(1, 1));
  then(__xray_patch_function_in_object(1, 1));
  then(__xray_unpatch_object(1));
  then(__xray_patch_object(2));
  then(__xray_patch_object(-1));
  then(__xray_patch_function_in_object(2, 1));
}

UNTRACED void ids(void) {
  for (int32_t id = 1; id <= (int32_t)__xray_max_function_id(); id++) {
    uintptr_t address = __xray_function_address(id);
    if (address == (uintptr_t)many) printf("many %d\n", id);
    if (address == (uintptr_t)third) printf("third %d\n", id);
    if (address == (uintptr_t)across_event) printf("across_event %d\n", id);
  }
}

__attribute__((xray_never_instrument)) int main(int argc, char **argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "registers") == 0) registers();
  if (strcmp(argv[1], "objects") == 0) objects();
  if (strcmp(argv[1], "ids") == 0) ids();
  return 0;
}
