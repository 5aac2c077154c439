/* Forks, also while sleds are being switched. */
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/calls/programs/mappings.h"
#include "tests/support/programs/stage.h"

int __xray_patch(void);
int __xray_unpatch(void);

static void hot(void) {
  BODY();
}

static void repeat(long count) {
  for (long i = 0; i < count; i++) hot();
}

static void in_child(void) {
  BODY();
}

static UNSEEN void reap(pid_t child) {
  int status;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void *on_thread(void *unused) {
  repeat(times());
  return unused;
}

static void start_worker(int number) {
  char key[] = {'w', (char)('0' + number), '\0'};
  pid_t child = fork();
  if (child > 0) {
    reap(child);
    return;
  }
  report(key, getpid());
  in_child();
  repeat(times() * number);
  exit(0);
}

static void prefork(void) {
  join(spawn(on_thread, NULL));
  repeat(times());
  sleep_ms(50);
  repeat(times());
  for (int number = 1; number <= 4; number++) start_worker(number);
}

static atomic_bool is_over;
static _Atomic int64_t hot_calls;

static UNSEEN void *patch_and_call(void *unused) {
  while (!is_over) {
    __xray_patch();
    repeat(100);
    __xray_unpatch();
    repeat(100);
    hot_calls += 200;
    sleep_ms(0);
  }
  return unused;
}

/* Every tenth child writes a profile. */
static void amid_patching(void) {
  pthread_t patcher = spawn(patch_and_call, NULL);
  for (long i = times(); i > 0; i--) {
    pid_t child = fork();
    if (child == 0) {
      in_child();
      CHECK(__xray_patch() != 0);
      repeat(7);
      CHECK(!has_writable_code());
      if (i % 10 == 0) exit(0);
      _exit(0);
    }
    reap(child);
  }
  is_over = true;
  join(patcher);
  report("hot_calls", hot_calls);
}

SCENES(SCENE(prefork), SCENE(amid_patching))
