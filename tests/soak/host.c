/* The program that is soaked. It does a little of everything, at a steady pace, until its stdin
 * ends. Then it prints what its profiles must add up to: lines of "RELATION TYPE FUNCTION COUNT".
 */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xray_agent.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

enum { HOT_FUNCTIONS = 4, HOT_SECONDS = 5, BURST = 10000, SHELF = 2000, LEAKS = 7, ERRANDS = 25 };

static atomic_bool is_over;
static char **plugin_paths;
static _Atomic uint64_t hot_calls[HOT_FUNCTIONS], plugin_calls[2], thread_calls, child_calls,
    allocations;
static void *_Atomic shelf[SHELF];

static void fail(const char *condition) {
  dprintf(STDERR_FILENO, "host: failed: %s (errno: %m)\n", condition);
  _exit(EXIT_FAILURE);
}

#define DEFINE_FUNCTION(name)       \
  NOINLINE static void name(void) { \
    __asm__ volatile("");           \
  }
DEFINE_FUNCTION(hot_0)
DEFINE_FUNCTION(hot_1)
DEFINE_FUNCTION(hot_2)
DEFINE_FUNCTION(hot_3)
DEFINE_FUNCTION(in_thread)
DEFINE_FUNCTION(in_child)

/* Frees a block that another thread, perhaps one long gone, put on the shelf. */
NOINLINE static void restock(void) {
  uint64_t number = allocations++;
  free(atomic_exchange(&shelf[number % SHELF], malloc(16 + (number % 500))));
}

NOINLINE static void leak(void) {
  static void *volatile leaked;
  leaked = malloc(1000);
  CHECK(leaked);
}

/* One function at a time is too hot to time, and the others cool down. */
static void call_functions(unsigned round) {
  static void (*const functions[HOT_FUNCTIONS])(void) = {hot_0, hot_1, hot_2, hot_3};
  static const char *const endpoints[] = {"/cart", "/search", "/pay"};
  xray_agent_set_label("endpoint", endpoints[round % 3]);
  xray_agent_set_span(round + 1, 1);
  size_t hottest = (size_t)(time(NULL) / HOT_SECONDS % HOT_FUNCTIONS);
  for (size_t i = 0; i < HOT_FUNCTIONS; i++) {
    int calls = i == hottest ? BURST : 1;
    for (int call = 0; call < calls; call++) functions[i]();
    hot_calls[i] += calls;
  }
  restock();
}

static void *live_briefly(void *unused) {
  for (int i = 0; i < ERRANDS; i++) {
    in_thread();
    restock();
  }
  thread_calls += ERRANDS;
  return unused;
}

static void start_a_thread(unsigned round) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, live_briefly, NULL) == 0);
  char name[16];
  (void)snprintf(name, sizeof name, "brief-%u", round);
  pthread_setname_np(thread, name);
  CHECK(pthread_join(thread, NULL) == 0);
}

/* One child in eight stays to be profiled, and the others exec. */
static void fork_a_child(unsigned round) {
  bool stays = round % 8 == 0;
  pid_t child = fork();
  if (child == 0) {
    if (!stays) _exit(execl("/bin/true", "true", NULL));
    for (int i = 0; i < ERRANDS; i++) in_child();
    /* Not exit(), which agent or no agent may hang in a child that was forked during dlclose. */
    while (xray_agent_flush() == -ETIMEDOUT) continue;
    _exit(EXIT_SUCCESS);
  }
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  if (stays) child_calls += ERRANDS;
}

/* Two plugins take turns, most often at one address. */
static void use_a_plugin(unsigned round) {
  void *plugin = dlopen(plugin_paths[round % 2], RTLD_NOW);
  CHECK(plugin);
  void (*run)(void) = (void (*)(void))dlsym(plugin, "plugin_run");
  for (int i = 0; i < ERRANDS; i++) {
    run();
    usleep(round % 5 * 4000);
  }
  plugin_calls[round % 2] += ERRANDS;
  CHECK(dlclose(plugin) == 0);
}

static struct job {
  void (*run)(unsigned round);
  unsigned pause_ms;
  pthread_t thread;
} jobs[] = {
    {.run = call_functions, .pause_ms = 20}, {.run = call_functions, .pause_ms = 23},
    {.run = start_a_thread, .pause_ms = 40}, {.run = fork_a_child, .pause_ms = 250},
    {.run = use_a_plugin, .pause_ms = 50},
};

static void *repeat(void *argument) {
  const struct job *job = argument;
  for (unsigned round = 0; !is_over; round++) {
    job->run(round);
    usleep(job->pause_ms * 1000);
  }
  return NULL;
}

static void print_expectations(void) {
  for (int i = 0; i < HOT_FUNCTIONS; i++) printf("= calls hot_%d %" PRIu64 "\n", i, hot_calls[i]);
  printf("= calls in_thread %" PRIu64 "\n", thread_calls);
  printf("= calls in_child %" PRIu64 "\n", child_calls);
  printf("= calls restock %" PRIu64 "\n", allocations);
  printf("= alloc-samples restock %" PRIu64 "\n", allocations);
  for (int i = 0; i < 2; i++) {
    /* A plugin's sleds are patched some time after it is loaded. */
    printf("< calls in_plugin_%d %" PRIu64 "\n", i, plugin_calls[i]);
    printf("< alloc-samples in_plugin_%d %" PRIu64 "\n", i, plugin_calls[i]);
  }
  printf("= heap-live-samples restock 0\n");
  printf("= heap-live-samples leak %d\n", LEAKS);
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  plugin_paths = argv + 1;
  for (int i = 0; i < LEAKS; i++) leak();
  struct job *end = jobs + (sizeof jobs / sizeof *jobs);
  for (struct job *job = jobs; job < end; job++) {
    CHECK(pthread_create(&job->thread, NULL, repeat, job) == 0);
  }
  for (char byte; read(STDIN_FILENO, &byte, 1) > 0;) continue;
  is_over = true;
  for (struct job *job = jobs; job < end; job++) CHECK(pthread_join(job->thread, NULL) == 0);
  for (int i = 0; i < SHELF; i++) free(shelf[i]);
  print_expectations();
  return 0;
}
