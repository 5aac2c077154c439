// Calls that do not simply return.
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>
#include <xray_agent.h>

#include <atomic>

#include "tests/support/programs/stage.h"

extern "C" {

int __xray_set_handler(void (*handler)(int32_t, int));
int __xray_patch(void);

void leaf() {
  BODY();
}

void afterwards() {
  leaf();
}

// Puts the next call deeper than those that were abandoned, and overwrites them.
UNSEEN void from_below(void (*function)()) {
  volatile char padding[512];
  for (volatile char &byte : padding) byte = 0;
  function();
}

// Likewise, but leaves what it can of their frames.
UNSEEN void from_afar(void (*function)()) {
  volatile char padding[512];
  padding[0] = 0;
  function();
  (void)padding[0];
}

struct Cleaner {
  UNSEEN ~Cleaner() {
    leaf();
  }
};

void thrower() {
  throw 1;
}

void middle() {
  Cleaner cleaner;
  thrower();
}

void throws() {
  for (long i = times(); i > 0; i--) {
    try {
      i % 100 ? thrower() : middle();
    } catch (int) {
    }
  }
  afterwards();
}

static jmp_buf landing;

void jumper() {
  _longjmp(landing, 1);
}

void launcher() {
  jumper();
}

void longjmps() {
  for (volatile long i = times(); i > 0; i = i - 1) {
    if (_setjmp(landing) == 0) launcher();
  }
  afterwards();
}

void longjmp_then_deeper() {
  if (_setjmp(landing) == 0) launcher();
  from_below(afterwards);
}

void longjmp_then_afar() {
  if (_setjmp(landing) == 0) launcher();
  from_afar(afterwards);
}

void calls_then_jumps() {
  volatile char locals[64];
  locals[0] = 0;
  afterwards();
  jumper();
  (void)locals[0];
}

void longjmp_from_a_known_caller() {
  for (volatile int i = 0; i < 10; i = i + 1) {
    if (_setjmp(landing) == 0) calls_then_jumps();
    from_afar(afterwards);
  }
}

// The windows end while nothing has yet shown that the calls are over.
void longjmp_then_sleep(void (*leave)()) {
  int64_t start = now_ns();
  if (_setjmp(landing) == 0) leave();
  int64_t landed = now_ns();
  for (int i = 0; i < 3; i++) {
    sleep_ms(30);
    CHECK(xray_agent_flush() == 0);
  }
  afterwards();
  report("jump", landed - start);
  report("all_inside", now_ns() - start);
}

void abandoning() {
  int64_t start = now_ns();
  longjmp_then_sleep(launcher);
  report("all_outside", now_ns() - start);
}

void abandoning_one() {
  longjmp_then_sleep(jumper);
}

static volatile sig_atomic_t is_spinning, was_interrupted;

UNSEEN void on_alarm(int) {
  if (!is_spinning || was_interrupted) return;
  afterwards();
  was_interrupted = 1;
}

void spin() {
  volatile char locals[128];
  for (volatile char &byte : locals) byte = 0;
  is_spinning = 1;
  while (!was_interrupted) continue;
}

void interrupted() {
  signal(SIGALRM, on_alarm);
  ualarm(1000, 1000);
  spin();
  ualarm(0, 0);
}

[[noreturn]] void serve() noexcept {
  volatile char locals[128];
  for (volatile char &byte : locals) byte = 0;
  for (int i = 0; i < 3; i++) from_below(afterwards);
  exit(0);
}

void endless() {
  serve();
}

long odd(long n);

long even(long n) {
  BODY();
  if (n == 0) return 1;
  [[clang::musttail]] return odd(n - 1);
}

long (*volatile to_even)(long) = even;

long odd(long n) {
  if (n == 0) return 0;
  [[clang::musttail]] return to_even(n - 1);
}

void tail_calls() {
  report("even", even(2 * times()));
  afterwards();
}

long descend(long depth) {
  long below = depth > 1 ? descend(depth - 1) : 0;
  BODY();
  return below + 1;
}

void recursion() {
  report("depth", descend(50000));
  afterwards();
}

static std::atomic<bool> is_blocked;

void block() {
  Cleaner cleaner;
  is_blocked = true;
  for (;;) pause();
}

void *victim(void *) {
  block();
  return nullptr;
}

void cancel() {
  pthread_t thread = spawn(victim, nullptr);
  WAIT_UNTIL(is_blocked);
  CHECK(pthread_cancel(thread) == 0);
  CHECK(join(thread) == PTHREAD_CANCELED);
  afterwards();
}

static void *landmark;
static int events, events_that_saw_it;

UNSEEN void trace_back(int32_t, int) {
  void *frames[64];
  int count = backtrace(frames, 64);
  events++;
  for (int i = 0; i < count; i++) events_that_saw_it += frames[i] == landmark;
}

UNSEEN void traced() {
  landmark = __builtin_return_address(0);
  __xray_set_handler(trace_back);
  CHECK(__xray_patch() == 1);
  afterwards();
  even(2);
  report("events", events);
  report("events_that_saw_it", events_that_saw_it);
}

void backtraces() {
  traced();
}
}

SCENES(SCENE(throws), SCENE(longjmps), SCENE(longjmp_then_deeper), SCENE(longjmp_then_afar),
       SCENE(longjmp_from_a_known_caller), SCENE(abandoning), SCENE(abandoning_one),
       SCENE(interrupted), SCENE(endless), SCENE(tail_calls), SCENE(recursion), SCENE(cancel),
       SCENE(backtraces))
