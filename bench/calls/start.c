/* Says when main began, and whether the last function had been patched by then. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "bench/calls/leaves.h"

int main(void) {
  int sled = LAST_SLED_BYTE;
  int64_t now = xa_monotonic_ns();
  LEAVES[0](0);
  printf("main_ns=%" PRId64 " functions=%zu sled=%d\n", now, LEAF_COUNT, sled);
  return 0;
}
