/* Calls each function of conditions_arm.S with each value of the flags N, Z, C and V. */
#include "tests/arm/programs/sleds.h"

extern void (*const leavers[])(uint32_t flags);

static volatile int sink;

SUBJECT void stayed(void) {
  sink++;
}

int main(void) {
  for (size_t i = 0; leavers[i]; i++) {
    for (uint32_t flags = 0; flags < 16; flags++) leavers[i](flags << 28);
  }
  return 0;
}
