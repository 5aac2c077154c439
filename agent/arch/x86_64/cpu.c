#include <cpuid.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "agent/arch/arch.h"

/* Read by xa_arch_call_out() in trampoline.S. */
bool xa_has_xsave;

/* Only once, as cpuid takes microseconds in a virtual machine. */
static void detect_xsave(void) {
  unsigned a, b, c, d;
  __cpuid(1, a, b, c, d);
  xa_has_xsave = (c & bit_OSXSAVE) != 0;
}

void xa_arch_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, detect_xsave);
}

static bool has_invariant_tsc(void) {
  const unsigned power_leaf = 0x80000007, invariant = 1U << 8;
  unsigned a, b, c, d = 0;
  __get_cpuid(power_leaf, &a, &b, &c, &d);
  return (d & invariant) != 0;
}

/* The kernel takes the TSC off this list when it finds it unstable, whichever clock is in use. */
bool xa_arch_has_ticks(void) {
  int file = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                  O_RDONLY | O_CLOEXEC);
  if (file < 0) return has_invariant_tsc();
  char list[256] = " ";
  ssize_t size = read(file, list + 1, sizeof list - 2);
  close(file);
  return size > 0 ? strstr(list, " tsc ") != NULL : has_invariant_tsc();
}

int xa_arch_extra_protection(const ElfW(Phdr) * segments, size_t count, uintptr_t bias) {
  (void)segments;
  (void)count;
  (void)bias;
  return 0;
}

/* x86 keeps its instruction cache coherent. */
bool xa_arch_clean_code(void) {
  return true;
}

/* Taking access from a page interrupts each core that runs the process, and the return from an
 * interrupt is a serialising instruction. */
bool xa_arch_interrupt_resynchronises(void) {
  return true;
}
