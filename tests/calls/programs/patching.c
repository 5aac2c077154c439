/* Gets in the way of patching. The scenes are for x86-64. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/calls/programs/mappings.h"
#include "tests/support/programs/stage.h"

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1, BREAKPOINT = 0xcc, INLINE_COUNTER = 0x64 };

int __xray_patch(void);
int __xray_unpatch(void);

static int64_t calls;

static void hot(void) {
  BODY();
}

static void watched(void) {
  BODY();
}

static UNSEEN void call(void (*function)(void)) {
  for (long i = times(); i > 0; i--) function();
  calls += times();
}

static void allocating(void) {
  call(hot);
  keep(malloc(1234));
  CHECK(!has_writable_code());
}

static UNSEEN void refuse_writable_code(void) {
  if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) == 0) return;
  puts("unsupported");
  exit(0);
}

static UNSEEN void refused_from_the_start(void) {
  refuse_writable_code();
  execl("/proc/self/exe", "patching", "allocating", NULL);
  CHECK(!"exec");
}

static UNSEEN void refused_later(void) {
  refuse_writable_code();
  call(hot);
  sleep_ms(100);
  allocating();
}

static UNSEEN unsigned char first_byte(void (*function)(void)) {
  return *(volatile unsigned char *)function;
}

/* As a debugger does it. */
static UNSEEN void poke(void (*function)(void), unsigned char byte) {
  FILE *memory = fopen("/proc/self/mem", "r+");
  CHECK(memory && pwrite(fileno(memory), &byte, 1, (off_t)(uintptr_t)function) == 1);
  fclose(memory);
}

/* Once counted, its sled would be rewritten to reach the hooks again. */
static UNSEEN void breakpoint(void) {
  while (first_byte(watched) != INLINE_COUNTER) call(watched);
  poke(watched, BREAKPOINT);
  CHECK(__xray_patch() != 0 && __xray_unpatch() != 0 && __xray_patch() != 0);
  CHECK(first_byte(watched) == BREAKPOINT);
  poke(watched, INLINE_COUNTER);
  call(watched);
  report("calls", calls);
}

SCENES(SCENE(allocating), SCENE(refused_from_the_start), SCENE(refused_later), SCENE(breakpoint))
