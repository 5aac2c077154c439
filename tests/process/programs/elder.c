#include "tests/process/programs/elder.h"

#include <semaphore.h>

pthread_mutex_t elder_lock = PTHREAD_MUTEX_INITIALIZER;
_Atomic bool elder_is_preparing;
void (*elder_in_child)(void);

static pthread_t helper;
static sem_t dismissed;

static void prepare(void) {
  elder_is_preparing = true;
  pthread_mutex_lock(&elder_lock);
}

static void in_parent(void) {
  pthread_mutex_unlock(&elder_lock);
}

static void in_child(void) {
  pthread_mutex_unlock(&elder_lock);
  if (elder_in_child) elder_in_child();
}

static void *idle(void *unused) {
  while (sem_wait(&dismissed) != 0) continue;
  return unused;
}

void elder_stop_helper(void) {
  sem_post(&dismissed);
  pthread_join(helper, NULL);
}

__attribute__((constructor)) static void start(void) {
  pthread_atfork(prepare, in_parent, in_child);
  sem_init(&dismissed, 0, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 20); /* Too large for glibc to keep. */
  pthread_create(&helper, &attributes, idle, NULL);
}
