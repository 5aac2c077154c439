/* Calls whose numbers, stacks and times are known. */
#include <stdatomic.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/support/programs/stage.h"

static void lex(void) {
  BODY();
}

static void parse(int tokens) {
  for (int i = 0; i < tokens; i++) lex();
}

static int fibonacci(int n) {
  BODY();
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static UNSEEN void without_sleds(void) {
  parse(5);
}

static void tree(void) {
  for (int i = 0; i < 3; i++) parse(7);
  lex();
  without_sleds();
  report("fibonacci", fibonacci(10));
}

static pthread_key_t key;

static void destructor(void *unused) {
  (void)unused;
  lex();
}

static void *worker(void *name) {
  CHECK(pthread_setname_np(pthread_self(), name) == 0);
  CHECK(pthread_setspecific(key, name) == 0);
  parse(100);
  return NULL;
}

static void quit(void) {
  pthread_exit(NULL);
}

static void *quitter(void *name) {
  worker(name);
  quit();
  return NULL;
}

static atomic_bool is_parked;

static void park(void) {
  is_parked = true;
  for (;;) pause();
}

static void *lingerer(void *name) {
  worker(name);
  park();
  return NULL;
}

static void threads(void) {
  CHECK(pthread_key_create(&key, destructor) == 0);
  pthread_t ending[] = {spawn(worker, "pool"), spawn(worker, "pool"), spawn(quitter, "quitter")};
  spawn(lingerer, "lingerer");
  for (size_t i = 0; i < sizeof ending / sizeof *ending; i++) join(ending[i]);
  WAIT_UNTIL(is_parked);
}

/* Returns the time that it took, as seen from inside. */
static int64_t nap(long milliseconds) {
  int64_t start = now_ns();
  sleep_ms(milliseconds);
  return now_ns() - start;
}

static void dawdle(void) {
  int64_t start = now_ns();
  sleep_ms(20);
  int64_t before_nap = now_ns();
  report("nap_inside", nap(40));
  report("nap_outside", now_ns() - before_nap);
  report("self_inside", before_nap - start);
  report("dawdle_inside", now_ns() - start);
}

static void self_time(void) {
  int64_t start = now_ns();
  dawdle();
  report("dawdle_outside", now_ns() - start);
}

static atomic_bool is_released;

static void hold(void) {
  int64_t start = now_ns();
  is_parked = true;
  WAIT_UNTIL(is_released);
  report("hold_inside", now_ns() - start);
}

static void *holder(void *unused) {
  int64_t start = now_ns();
  hold();
  report("hold_outside", now_ns() - start);
  return unused;
}

static void many_windows(void) {
  pthread_t thread = spawn(holder, NULL);
  WAIT_UNTIL(is_parked);
  CHECK(xray_agent_flush() == 0);
  for (int i = 0; i < 4; i++) {
    sleep_ms(30);
    CHECK(xray_agent_flush() == 0);
  }
  is_released = true;
  join(thread);
}

/* QEMU's AArch64 counter moves in steps of a microsecond. Only times that are read from it too can
 * bound a short call. */
static UNSEEN int64_t counter_ns(void) {
#ifdef __aarch64__
  uint64_t ticks, rate;
  __asm__ volatile("mrs %0, cntvct_el0\n mrs %1, cntfrq_el0" : "=r"(ticks), "=r"(rate));
  return (int64_t)((unsigned __int128)ticks * 1000000000 / rate);
#else
  return now_ns();
#endif
}

static int64_t spin(int64_t ns) {
  int64_t start = counter_ns(), now = start;
  while (now - start < ns) now = counter_ns();
  return now - start;
}

/* From 1 microsecond to 20 ms. */
static void latencies(void) {
  for (int i = 0; i < 45; i++) {
    static int64_t ns = 1000;
    int64_t start = counter_ns();
    int64_t inside = spin(ns);
    int64_t outside = counter_ns() - start;
    printf("%lld %lld\n", (long long)inside, (long long)outside);
    ns += ns / 4;
  }
}

static UNSEEN int64_t unix_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * (1000 * MILLISECOND) + now.tv_nsec;
}

static void *stall(void *unused) {
  CHECK(pthread_setname_np(pthread_self(), "staller") == 0);
  CHECK(xray_agent_set_label("endpoint", "/pay") == 0);
  xray_agent_set_span(77, 88);
  report("thread", gettid());
  report("began", unix_ns());
  int64_t start = now_ns();
  report("stall_inside", nap(60));
  report("stall_outside", now_ns() - start);
  report("ended", unix_ns());
  xray_agent_set_span(0, 0);
  return unused;
}

static void slow_calls(void) {
  join(spawn(stall, NULL));
  for (int i = 0; i < 12; i++) {
    int64_t start = now_ns();
    int64_t inside = spin((i * 5 % 12 + 2) * MILLISECOND);
    printf("spin %lld %lld\n", (long long)inside, (long long)(now_ns() - start));
  }
}

static void serve(const char *endpoint, int tokens) {
  CHECK(xray_agent_set_label("endpoint", endpoint) == 0);
  parse(tokens);
  xray_agent_clear_labels();
}

static void labels(void) {
  for (int i = 0; i < 10; i++) {
    serve("/a", 2);
    serve("/b", 3);
    lex();
  }
  CHECK(xray_agent_set_label("endpoint", "/idle") == 0);
  sleep_ms(20);
  xray_agent_clear_labels();
}

static void pausing(void) {
  int64_t start = now_ns();
  parse(times());
  xray_agent_pause();
  int64_t paused_at = now_ns();
  parse(times());
  nap(50);
  CHECK(xray_agent_flush() == 0);
  parse(times());
  int64_t paused_ns = now_ns() - paused_at;
  xray_agent_resume();
  parse(times());
  CHECK(xray_agent_flush() == 0);
  report("unpaused", now_ns() - start - paused_ns);
}

static void early(void) {
  BODY();
}

static void delay(void) {
  early();
  while (xray_agent_flush() != 0) sleep_ms(10);
  parse(3);
}

SCENES(SCENE(tree), SCENE(threads), SCENE(self_time), SCENE(many_windows), SCENE(latencies),
       SCENE(slow_calls), SCENE(labels), SCENE(pausing), SCENE(delay))
