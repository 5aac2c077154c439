/* Calls into a guarded library as it should, and then past the landing pad. */
#include <signal.h>
#include <unistd.h>

#include "tests/arm/programs/sleds.h"

int guarded(void);

BYSTANDER static void on_illegal_instruction(int signal) {
  (void)signal;
  puts("stopped");
  exit(0);
}

int main(void) {
  int (*volatile function)(void) = guarded;
  for (int i = 0; i < 10; i++) function();
  signal(SIGILL, on_illegal_instruction);
  function = (int (*)(void))((uintptr_t)guarded + 4);
  function();
  puts("got in");
  return 0;
}
