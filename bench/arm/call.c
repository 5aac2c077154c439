/* Calls an empty function between marks, for instructions.sh. */
#include <unistd.h>

#include "tests/arm/programs/sleds.h"

enum { CALLS = 50 };

SUBJECT static void subject(void) {
  __asm__ volatile("");
}

BYSTANDER static void mark(void) {
  __asm__ volatile("");
}

int main(void) {
  for (int i = 0; i < CALLS; i++) {
    mark();
    subject();
  }
  _exit(0); /* Without the profile, which is slow to make under a trace. */
}
