/* Gives a profile with every sample type and every label. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <xray_agent.h>

#define NOINLINE __attribute__((noinline))
#define NO_SLEDS __attribute__((xray_never_instrument))

static void *volatile kept[10];
static volatile int ticks;

NOINLINE static void keep(int index) {
  kept[index] = malloc(1000);
}

NOINLINE static void churn(void) {
  void *volatile block = malloc(100);
  free(block);
}

NOINLINE static void stall(void) {
  usleep(20000);
  ticks++;
}

/* So hot that it ends up counted. */
NOINLINE static void tick(void) {
  ticks++;
}

/* Begins with its loop and then calls out, so that its count is labelled as estimated. */
NOINLINE static void count_down(void) {
  while (--ticks > 0) continue;
  churn();
  churn();
  ticks = 0;
}

NO_SLEDS static void burn(void) {
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;) continue;
}

int main(void) {
  pthread_setname_np(pthread_self(), "shop");
  xray_agent_set_label("endpoint", "/cart");
  xray_agent_set_span(7, 9);
  for (int i = 0; i < 10; i++) keep(i);
  for (int i = 0; i < 3; i++) stall();
  for (int i = 0; i < 50; i++) {
    ticks = 5;
    count_down();
  }
  for (int i = 0; i < 20000000; i++) tick();
  burn();
  return 0;
}
