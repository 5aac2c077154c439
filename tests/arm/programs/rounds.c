/* Calls each function of shapes.c in rounds, and prints how many there were.
 *
 *   shapes timed | counted | forked */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/arm/programs/shapes.h"
#include "tests/arm/programs/sleds.h"

enum { ROUNDS = 100 };

static volatile int sink;
static long rounds;

SUBJECT void leaf(void) {
  sink++;
}

SUBJECT int digits(int a, int b, int c, int d) {
  return ((a * 10 + b) * 10 + c) * 10 + d;
}

BYSTANDER static void play_round(void) {
  for (int choice = 0; choice <= 1; choice++) {
    returns_early(choice);
    CHECK(call_from_elsewhere(returns_midway, choice) == choice + 1);
    tail_calls_if(choice);
  }
  CHECK(tail_calls_through_pointer(1, 2, 3, 4) == 1234);
  CHECK(call_from_elsewhere(saves_many, 3) == 22);
  CHECK(adds_up(3, 1.5, 2.5, 3.0) == 7);
  struct quad quad = makes_quad(5);
  CHECK(quad.a == 5 && quad.b == 6 && quad.c == 7 && quad.d == 8);
  CHECK(makes_large(2).items[7] == 9);
  int count = 5, state[2] = {0};
  spins(&count);
  interprets((const unsigned char[]){0, 0, 0, 1}, state);
  CHECK(count == 0 && state[1] == 3);
  rounds++;
}

BYSTANDER static bool are_all_counted(void) {
  const void *functions[] = {leaf,        digits,     returns_early, returns_midway,
                             saves_many,  adds_up,    makes_quad,    tail_calls_if,
                             makes_large, interprets, spins,         tail_calls_through_pointer};
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (!is_counted(functions[i])) return false;
  }
  return true;
}

BYSTANDER static void play(int count) {
  while (count-- > 0) play_round();
}

/* QEMU 7.2 lets a child start threads only if the newest thread forked it. */
BYSTANDER static void *fork_a_player(void *unused) {
  play(ROUNDS);
  pid_t child = fork();
  if (child == 0) {
    play(3 * ROUNDS);
    exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  printf("child=%d\n", child);
  return unused;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  bool is_distant = is_far(returns_early);
  if (strcmp(argv[1], "forked") == 0) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fork_a_player, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
  }
  while (strcmp(argv[1], "counted") == 0 && !are_all_counted()) play(ROUNDS);
  play(ROUNDS);
  printf("rounds=%ld\nfar=%d\npage=%d\n", rounds, is_distant, getpagesize());
  return 0;
}
