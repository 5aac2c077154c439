/* 100 fibers on guarded stacks, which four threads take from one queue. */
#include <stdbool.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/support/programs/stage.h"

enum { FIBERS = 100, THREADS = 4, STACK = 128 * 1024, GUARD = 64 * 1024 };

struct fiber {
  ucontext_t context, *scheduler;
  bool is_done;
};

static struct fiber fibers[FIBERS], *queue[FIBERS];
static size_t head, tail;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The longest that any call of step() took, from outside, and the shortest of task(), inside. */
static int64_t longest_step, shortest_task = INT64_MAX;

static UNSEEN void put(struct fiber *fiber) {
  pthread_mutex_lock(&lock);
  queue[tail++ % FIBERS] = fiber;
  pthread_mutex_unlock(&lock);
}

static UNSEEN struct fiber *get(void) {
  pthread_mutex_lock(&lock);
  struct fiber *fiber = head < tail ? queue[head++ % FIBERS] : NULL;
  pthread_mutex_unlock(&lock);
  return fiber;
}

static void allocate(void) {
  void *volatile block = malloc(100);
  free(block);
}

static void yield(struct fiber *fiber) {
  CHECK(swapcontext(&fiber->context, fiber->scheduler) == 0);
}

static void step(struct fiber *fiber) {
  allocate();
  yield(fiber);
  allocate();
}

static void task(int index) {
  struct fiber *fiber = &fibers[index];
  int64_t began = now_ns(), longest = 0;
  for (long i = times(); i > 0; i--) {
    int64_t start = now_ns();
    step(fiber);
    int64_t elapsed = now_ns() - start;
    if (elapsed > longest) longest = elapsed;
  }
  int64_t elapsed = now_ns() - began;
  pthread_mutex_lock(&lock);
  if (longest > longest_step) longest_step = longest;
  if (elapsed < shortest_task) shortest_task = elapsed;
  pthread_mutex_unlock(&lock);
}

static UNSEEN void run_fiber(int index) {
  task(index);
  fibers[index].is_done = true;
  setcontext(fibers[index].scheduler);
}

static void resume(struct fiber *fiber) {
  ucontext_t scheduler;
  fiber->scheduler = &scheduler;
  CHECK(swapcontext(&scheduler, &fiber->context) == 0);
  fiber->scheduler = NULL;
}

static UNSEEN void resume_unseen(struct fiber *fiber) {
  ucontext_t scheduler;
  fiber->scheduler = &scheduler;
  CHECK(swapcontext(&scheduler, &fiber->context) == 0);
  fiber->scheduler = NULL;
}

static void (*switch_to)(struct fiber *);

static void *schedule(void *unused) {
  for (struct fiber *fiber; (fiber = get());) {
    switch_to(fiber);
    if (!fiber->is_done) put(fiber);
  }
  return unused;
}

static UNSEEN void run_all(void) {
  for (int i = 0; i < FIBERS; i++) {
    char *pages = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + GUARD, STACK, PROT_READ | PROT_WRITE) == 0);
    CHECK(getcontext(&fibers[i].context) == 0);
    fibers[i].context.uc_stack = (stack_t){.ss_sp = pages + GUARD, .ss_size = STACK};
    makecontext(&fibers[i].context, (void (*)(void))run_fiber, 1, i);
    put(&fibers[i]);
  }
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = spawn(schedule, NULL);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  if (!getenv("TELL_TIMES")) return;
  report("longest_step", longest_step);
  report("shortest_task", shortest_task);
}

static void seen_scheduler(void) {
  switch_to = resume;
  run_all();
}

/* No event lies between one fiber's and the next one's. */
static void unseen_scheduler(void) {
  switch_to = resume_unseen;
  run_all();
}

SCENES(SCENE(seen_scheduler), SCENE(unseen_scheduler))
