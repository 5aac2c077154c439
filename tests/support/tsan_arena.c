/* Lets Criterion run under TSan. Its runner maps memory for each case at 0x200000000000 plus 16 MiB
 * times a number from rand_r(), and TSan refuses nearly all of those addresses. So, in the runner
 * alone, rand_r() leads to 0x580000000000 and the TiB above it, which TSan leaves to the program.
 */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "base/macros.h"

#if __has_feature(thread_sanitizer)

static bool in_runner;

ReportHook(PRE_ALL)(struct criterion_test_set *tests) {
  (void)tests;
  in_runner = true;
}

XA_EXPORT int rand_r(unsigned *seed) {
  int (*next)(unsigned *) = (int (*)(unsigned *))dlsym(RTLD_NEXT, "rand_r");
  return in_runner ? 0x380000 + next(seed) % 0x10000 : next(seed);
}

#endif
