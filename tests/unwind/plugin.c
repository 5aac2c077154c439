/* Built twice, under two names and with frames of two sizes, but with code of the same length. */
#include <stdlib.h>

__attribute__((noinline)) static void ALLOCATE(void) {
  char frame[FRAME_SIZE];
  void *block = malloc(1000);
  __asm__ volatile("" ::"r"(block), "r"(frame) : "memory");
  free(block);
}

__attribute__((disable_tail_calls)) void enter_plugin(void) {
  ALLOCATE();
}
