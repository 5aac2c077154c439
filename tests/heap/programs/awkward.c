/* Allocation at awkward times and in awkward places. */
#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <pwd.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/programs/scene.h"

enum { THREADS = 4, TRADES = 5000, SHELF = 64 };

static void *from_preinit;

static void before_all_constructors(void) {
  from_preinit = malloc(10);
}
__attribute__((section(".preinit_array"),
               used)) static void (*preinit)(void) = before_all_constructors;

__attribute__((constructor(101))) static void first_constructor(void) {
  keep(realloc(from_preinit, 20));
}

static void run_thread(void *(*body)(void *), const pthread_attr_t *attributes) {
  pthread_t thread;
  CHECK(pthread_create(&thread, attributes, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static pthread_key_t key;

/* Runs in every round, so also after the agent's own destructor. */
static void key_destructor(void *block) {
  free(block);
  pthread_setspecific(key, malloc(30));
}

static void *set_key(void *unused) {
  pthread_setspecific(key, malloc(1));
  return unused;
}

static void *on_smallest_stack(void *unused) {
  volatile char in_use[4096];
  in_use[0] = 1;
  keep(malloc(39 + in_use[0]));
  return unused;
}

static int under_the_loaders_lock(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)info;
  (void)size;
  (void)unused;
  keep(malloc(50));
  return 1;
}

static void do_nothing(void) {}

/* Each of these allocates while libc holds a lock of its own. */
static void inside_libc(void) {
  void *frames[4];
  time_t epoch = 0;
  CHECK(localtime(&epoch));
  CHECK(setenv("AWKWARD", "1", 1) == 0);
  CHECK(backtrace(frames, 4) > 0);
  CHECK(!dlopen("/no/such/library.so", RTLD_NOW) && dlerror());
  for (int i = 0; i < 100; i++) CHECK(atexit(do_nothing) == 0);
  for (int i = 0; i < 100; i++) CHECK(pthread_atfork(do_nothing, NULL, NULL) == 0);
  printf("user 0 is %s\n", getpwuid(0) ? "known" : "unknown");
}

static void moments(void) {
  CHECK(pthread_key_create(&key, key_destructor) == 0);
  run_thread(set_key, NULL);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
  run_thread(on_smallest_stack, &attributes);
  dl_iterate_phdr(under_the_loaders_lock, NULL);
  inside_libc();
}

static _Atomic(void *) shelf[SHELF];
static atomic_int traders_done;

static void *trade(void *unused) {
  for (int i = 0; i < TRADES; i++) {
    void *mine = atomic_exchange(&shelf[i % SHELF], malloc(100));
    free(atomic_exchange(&shelf[i * 7 % SHELF], realloc(mine, 200)));
  }
  atomic_fetch_add(&traders_done, 1);
  return unused;
}

static void fork_and_allocate(void) {
  pid_t child = fork();
  if (child == 0) {
    for (int i = 0; i < SHELF; i++) free(realloc(atomic_load(&shelf[i]), 300));
    _exit(0);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void trade_while(void (*meanwhile)(void)) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, trade, NULL) == 0);
  while (meanwhile && atomic_load(&traders_done) < THREADS) meanwhile();
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < SHELF; i++) free(atomic_load(&shelf[i]));
}

static void trading(void) {
  trade_while(NULL);
}

static void trading_and_forking(void) {
  trade_while(fork_and_allocate);
}

SCENES(SCENE(moments), SCENE(trading), SCENE(trading_and_forking))
