/* A program for `run` and `doctor`. It keeps 8 MiB, and then does as its argument says. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *volatile kept;

__attribute__((noinline)) void keep_memory(void) {
  kept = malloc(8 << 20);
}

__attribute__((noinline)) int is_word(const char *text, const char *word) {
  return strcmp(text, word) == 0;
}

__attribute__((noinline, xray_always_instrument)) int wait_for_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  for (int number = 0; number != SIGTERM; sigwait(&all, &number)) {
    printf("waiting after %d\n", number);
    fflush(stdout);
  }
  return 42;
}

int main(int argc, char **argv) {
  keep_memory();
  return argc > 1 && is_word(argv[1], "wait") ? wait_for_signals() : 3;
}
