/* Lets Criterion run under TSan. It maps memory at 0x200000000000 plus 16 MiB times a number from
 * rand_r(), and TSan has reserved nearly all of those addresses. So, for Criterion alone, rand_r()
 * leads to the TiB at 0x580000000000, which TSan leaves to the program. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#if __has_feature(thread_sanitizer)

XA_EXPORT int rand_r(unsigned *seed) {
  int number = ((int (*)(unsigned *))dlsym(RTLD_NEXT, "rand_r"))(seed);
  Dl_info caller;
  if (!dladdr(__builtin_return_address(0), &caller)) return number;
  return strstr(caller.dli_fname, "/libcriterion.") ? 0x380000 + number % 0x10000 : number;
}

#endif
