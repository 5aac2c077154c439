// Uses xray_agent.h, from C++. argv[1] picks the scenario.
#include <pthread.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>
#include <xray_agent.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <string>
#include <thread>

extern "C" {
__attribute__((noinline)) void step() {
  void *volatile block = malloc(100);
  free(block);
}

__attribute__((noinline)) void stall() {
  usleep(20000);
  asm volatile("");
}

__attribute__((noinline)) void *keep() {
  void *volatile block = malloc(1000);
  return block;
}
}

static void work(int steps) {
  for (int i = 0; i < steps; i++) step();
}

static void print_result(int result) {
  puts(result == 0 ? "0" : strerrorname_np(-result));
}

static void flush() {
  puts(xray_agent_version());
  work(1);
  errno = EDOM;
  int result = xray_agent_flush();
  if (errno != EDOM) abort();
  print_result(result);
  work(20);
  print_result(xray_agent_flush());
  fflush(stdout);
  _exit(0);
}

static void pause_and_resume() {
  void *block = keep();
  work(1);
  xray_agent_flush();
  xray_agent_pause();
  xray_agent_pause();
  work(1000);
  free(block);
  xray_agent_resume();
  xray_agent_flush();
  work(20);
}

static void labels() {
  work(1);
  xray_agent_set_label("endpoint", std::string("/cart").c_str());
  work(2);
  xray_agent_set_label("tenant", "a");
  work(4);
  xray_agent_labels saved = xray_agent_save_labels();
  std::thread([saved] {
    work(8);
    xray_agent_restore_labels(saved);
    work(16);
  }).join();
  xray_agent_set_label("endpoint", nullptr);
  work(32);
  xray_agent_clear_labels();
  work(64);
  print_result(xray_agent_set_label("thread name", "mine"));
  print_result(xray_agent_set_label(nullptr, "x"));
}

static void many_label_values() {
  for (int i = 0; i < 1000; i++) {
    xray_agent_set_label("user", std::to_string(i).c_str());
    step();
  }
}

static void span() {
  xray_agent_set_span(1234, 5678);
  stall();
  xray_agent_set_span(0, 0);
}

static void work_in_a_destructor(void *) {
  work(16);
}

// Threads are named in each way, and have ended before the window is collected.
static void thread_names() {
  std::promise<void> named;
  std::thread other([&] {
    named.get_future().wait();
    work(1);
  });
  pthread_setname_np(other.native_handle(), "by-creator");
  named.set_value();
  other.join();

  std::thread([] {
    prctl(PR_SET_NAME, "by-prctl-and-too-long");
    work(2);
  }).join();

  thrd_t c11;
  thrd_create(
      &c11,
      [](void *) {
        pthread_setname_np(pthread_self(), "c11");
        work(4);
        return 42;
      },
      nullptr);
  int result = 0;
  if (thrd_join(c11, &result) != thrd_success || result != 42) abort();

  static pthread_key_t key;
  pthread_key_create(&key, work_in_a_destructor);
  std::thread([] {
    pthread_setname_np(pthread_self(), "destructor");
    pthread_setspecific(key, &key);
  }).join();

  pthread_setname_np(pthread_self(), "renamed-main");
  work(8);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)();
  } scenarios[] = {
      {"flush", flush},   {"pause_and_resume", pause_and_resume},
      {"labels", labels}, {"many_label_values", many_label_values},
      {"span", span},     {"thread_names", thread_names},
  };
  for (const auto &scenario : scenarios) {
    if (argc == 2 && strcmp(argv[1], scenario.name) == 0) {
      scenario.run();
      return 0;
    }
  }
  return 2;
}
