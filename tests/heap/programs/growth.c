/* More stacks, blocks and threads than the agent has room for. */
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <xray_agent.h>

#include "tests/support/programs/scene.h"

struct link {
  struct link *next;
};

static struct link *chain;

static size_t scale(void) {
  const char *text = getenv("SCALE");
  CHECK(text);
  return strtoul(text, NULL, 10);
}

static void add_link(void) {
  struct link *link = malloc(16);
  CHECK(link);
  link->next = chain;
  chain = link;
}

static void free_chain(void) {
  while (chain) {
    struct link *next = chain->next;
    free(chain);
    chain = next;
  }
}

static void afterwards(void) {
  keep(malloc(77));
}

/* Three windows: full, freed, and in use again. */
static void recover(void) {
  CHECK(xray_agent_flush() == 0);
  free_chain();
  CHECK(xray_agent_flush() == 0);
  afterwards();
}

/* Each base-4 digit of `path` picks the next function, so every path has its own stack. */
static void (*const turns[4])(size_t path);

#define TURN(name)                                 \
  static void name(size_t path) {                  \
    path ? turns[path % 4](path / 4) : add_link(); \
  }
TURN(north)
TURN(east)
TURN(south)
TURN(west)

static void (*const turns[4])(size_t path) = {north, east, south, west};

static void stacks(void) {
  for (size_t i = scale(); i > 0; i--) north(i);
  recover();
}

static void blocks(void) {
  for (size_t i = scale(); i > 0; i--) add_link();
  recover();
}

static void *short_thread(void *unused) {
  add_link();
  return unused;
}

static void threads(void) {
  for (size_t i = scale(); i > 0; i--) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, short_thread, NULL) == 0);
    pthread_join(thread, NULL);
  }
  recover();
}

/* malloc has freed blocks to reuse, but no new mapping can be made. */
static void no_mmap(void) {
  size_t count = scale();
  xray_agent_pause();
  for (size_t i = 0; i < count; i++) add_link();
  free_chain();
  xray_agent_resume();

  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max}) == 0);
  CHECK(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
  for (size_t i = 0; i < count; i++) add_link();
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  recover();
}

SCENES(SCENE(stacks), SCENE(blocks), SCENE(threads), SCENE(no_mmap))
