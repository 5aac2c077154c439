/* C as Clang builds it for ARM32 by default: no unwind tables, and a function that never returns
 * saves no return address. */
#include <setjmp.h>
#include <stdlib.h>

#define WHOLE __attribute__((noinline, disable_tail_calls))

static jmp_buf landing;
static volatile int rounds;

WHOLE void work(void) {
  rounds = rounds + 1;
}

WHOLE void jump(void) {
  if (rounds == 0) longjmp(landing, 1);
}

WHOLE void leave(void) {
  jump();
}

WHOLE __attribute__((xray_never_instrument)) void work_from_below(void) {
  volatile char padding[256];
  for (size_t i = 0; i < sizeof padding; i++) padding[i] = 0;
  work();
}

WHOLE void serve(void) {
  for (rounds = 0; rounds < 100;) work();
  exit(0);
}

int main(int argc, char **argv) {
  (void)argv;
  if (setjmp(landing) == 0) leave();
  work_from_below();
  if (argc == 1) serve();
  return 1;
}
