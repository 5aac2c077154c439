/* Gets the agent only through a library, and so after libc. */
#include <pthread.h>

int run_plugin(void);

static void *run(void *result) {
  *(int *)result = run_plugin();
  return NULL;
}

int main(void) {
  pthread_t thread;
  int result = 1;
  return pthread_create(&thread, NULL, run, &result) || pthread_join(thread, NULL) || result;
}
