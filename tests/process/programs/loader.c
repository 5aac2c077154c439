/* Forks that meet the dynamic loader. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>
#include <xray_agent.h>

#include "tests/process/programs/scenario.h"

static sem_t is_inside, may_leave;

static pthread_t start(void *(*run)(void *)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
  return thread;
}

/* Each child lives long enough for the agent's threads to look at the loader. */
static void have_children(int generations) {
  pid_t child = fork();
  if (child == 0) {
    usleep(30000);
    work(10);
    if (generations > 1) have_children(generations - 1);
    exit(0);
  }
  await_child(child);
}

static int linger(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)module, (void)size, (void)unused;
  sem_post(&is_inside);
  while (sem_wait(&may_leave) != 0) continue;
  return 1;
}

static void *list_modules(void *unused) {
  dl_iterate_phdr(linger, NULL);
  return unused;
}

static void fork_while_a_thread_lists_modules(void) {
  pthread_t thread = start(list_modules);
  while (sem_wait(&is_inside) != 0) continue;
  have_children(2);
  sem_post(&may_leave);
  CHECK(pthread_join(thread, NULL) == 0);
  work(10);
}

static void *open_and_close(void *unused) {
  for (;;) CHECK(dlclose(dlopen("libutil.so.1", RTLD_NOW)) == 0);
  return unused;
}

/* Not exit(), which agent or no agent may hang in a child that was forked during dlclose. */
static void fork_while_a_thread_loads(void) {
  start(open_and_close);
  for (int i = 0; i < 10; i++) {
    pid_t child = fork();
    if (child == 0) {
      xray_agent_flush();
      _exit(0);
    }
    await_child(child);
  }
  work(10);
}

/* Called by the constructor of the plugin, with the loader's lock held. */
void while_loading(void) {
  sem_post(&is_inside);
  usleep(400000);
  xray_agent_resume();
}

static void *open_plugin(void *unused) {
  CHECK(dlopen(arguments[0], RTLD_NOW));
  return unused;
}

static void *flush_once(void *unused) {
  flush();
  return unused;
}

/* The exporter waits for the loader, fork for the exporter, and the constructor wants a lock. */
static void fork_while_a_constructor_holds_up_the_exporter(void) {
  pthread_t opener = start(open_plugin);
  while (sem_wait(&is_inside) != 0) continue;
  pthread_t flusher = start(flush_once);
  usleep(100000);
  pid_t child = fork();
  if (child == 0) exit(0);
  await_child(child);
  CHECK(pthread_join(opener, NULL) == 0 && pthread_join(flusher, NULL) == 0);
}

__attribute__((constructor)) static void prepare(void) {
  sem_init(&is_inside, 0, 0);
  sem_init(&may_leave, 0, 0);
}

const struct scenario scenarios[] = {
    SCENARIO(fork_while_a_thread_lists_modules),
    SCENARIO(fork_while_a_thread_loads),
    SCENARIO(fork_while_a_constructor_holds_up_the_exporter),
    {0},
};
