/* Random entries, exits, tail calls, throws, switches of state and harvests go through the real
 * hooks and through a model, and must add up to the same. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>

#include "agent/calls/record/roster.h"
#include "agent/calls/record/shadow.h"
#include "agent/calls/record/ticks.h"
#include "agent/calls/report/harvest.h"
#include "agent/calls/report/ledger.h"
#include "agent/calls/report/scale.h"
#include "agent/sleds/patch.h"
#include "base/hash.h"
#include "base/memory.h"

enum { FUNCTIONS = 6, DEEPEST = 70, FRAME_WORDS = 4, THREADS = 3 };

struct totals {
  uint64_t calls[FUNCTIONS + 1], latencies[FUNCTIONS + 1];
  uint64_t timed_calls, ticks;
  uint64_t stacks; /* The sum of a hash of each timed call's stack. */
};

struct frame {
  uint32_t function;
  bool is_timed; /* It has been since it began. */
};

struct model {
  unsigned seed;
  uintptr_t *stack; /* On the thread's own, for the frames' return addresses. */
  struct frame frames[DEEPEST];
  int depth;
  uintptr_t last_site;
  struct totals totals;
};

static struct totals harvested;

static uint64_t hash_of_stack(const struct xa_node *node) {
  uint64_t hash = 0;
  for (; XA_KEY_KIND(node->entry.key) == XA_ENTRY_FUNCTION; node = node->entry.parent) {
    hash = xa_hash_mix(hash, node->entry.key);
  }
  return hash;
}

static void add_entry(struct xa_entry *entry, void *unused) {
  (void)unused;
  enum xa_entry_kind kind = XA_KEY_KIND(entry->key);
  uint32_t function = XA_KEY_FUNCTION(entry->key);
  const struct xa_node *node = (const struct xa_node *)entry;
  if (kind == XA_ENTRY_FUNCTION || kind == XA_ENTRY_COUNTED)
    harvested.calls[function] += node->calls;
  if (kind == XA_ENTRY_FUNCTION) {
    harvested.timed_calls += node->calls;
    harvested.stacks += node->calls * hash_of_stack(node);
    harvested.ticks += node->ticks;
  }
  for (size_t i = 0; kind == XA_ENTRY_LATENCIES && i < XA_LATENCY_ROW; i++) {
    harvested.latencies[function] += ((const struct xa_latencies *)entry)->totals[i];
  }
}

static void harvest(void) {
  struct xa_tree *ledger = xa_harvest_window();
  xa_tree_walk(ledger, add_entry, NULL);
  xa_ledger_free(ledger);
}

static bool is_timed(uint32_t function) {
  return xa_function_state(xa_function(function)) == XA_TIMED;
}

static uintptr_t *place_of(const struct model *model, int depth) {
  return &model->stack[(DEEPEST - depth) * FRAME_WORDS];
}

static uint32_t any_function(struct model *model) {
  return 1 + (uint32_t)rand_r(&model->seed) % FUNCTIONS;
}

/* A tail call keeps the return address. */
static void enter(struct model *model, bool is_tail_call) {
  uint32_t function = any_function(model);
  uintptr_t *place = place_of(model, model->depth);
  if (!is_tail_call) *place = ++model->last_site;
  model->frames[model->depth++] = (struct frame){function, is_timed(function)};
  model->totals.calls[function]++;
  if (is_timed(function)) {
    uint64_t hash = 0;
    for (int i = model->depth - 1; i >= 0; i--) {
      if (model->frames[i].is_timed) hash = xa_hash_mix(hash, model->frames[i].function);
    }
    model->totals.stacks += hash;
    model->totals.timed_calls++;
  }
  xa_hook_enter(XA_EVENT(function, XA_SLED_ENTRY), (uintptr_t)place, 0);
}

/* A counted function's exit sleds are off. */
static void leave(struct model *model, enum xa_sled_kind kind) {
  struct frame frame = model->frames[--model->depth];
  model->totals.latencies[frame.function] += frame.is_timed;
  if (is_timed(frame.function)) {
    xa_hook_exit(XA_EVENT(frame.function, kind), (uintptr_t)place_of(model, model->depth));
  }
}

static void toggle(uint32_t function) {
  xa_patch_want(function, is_timed(function) ? XA_COUNTED : XA_TIMED);
}

static void switch_state(struct model *model) {
  uint32_t function = any_function(model);
  toggle(function);
  for (int i = 0; i < model->depth; i++) {
    if (model->frames[i].function == function) model->frames[i].is_timed = false;
  }
}

static void take_step(struct model *model, bool is_alone) {
  int dice = rand_r(&model->seed) % 1000;
  if (model->depth == 0 || (dice < 480 && model->depth < DEEPEST)) {
    enter(model, false);
  } else if (dice < 880) {
    leave(model, XA_SLED_EXIT);
  } else if (dice < 970) {
    leave(model, XA_SLED_TAIL);
    enter(model, true);
  } else if (dice < 976) {
    model->depth = rand_r(&model->seed) % model->depth; /* A throw. */
  } else if (is_alone && dice < 995) {
    switch_state(model);
  } else if (is_alone) {
    harvest();
  }
}

/* ASan would move `stack` to the heap. */
__attribute__((no_sanitize("address"))) static void play(struct model *model, int steps,
                                                         bool is_alone) {
  uintptr_t stack[(DEEPEST + 1) * FRAME_WORDS] = {0};
  model->stack = stack;
  for (int i = 0; i < steps; i++) take_step(model, is_alone);
  while (model->depth > 0) leave(model, XA_SLED_EXIT);
  xa_roster_sign_off();
  model->stack = NULL;
}

static void start(void) {
  xa_memory_set_limit(32 << 20);
  xa_arch_start();
  xa_scale_start();
  cr_assert_eq(xa_functions_add(FUNCTIONS), 1);
  for (uint32_t function = 1; function <= FUNCTIONS; function++) xa_patch_want(function, XA_TIMED);
}

TestSuite(model, .init = start);

static void expect_same_counts(const struct totals *expected) {
  for (uint32_t function = 1; function <= FUNCTIONS; function++) {
    cr_expect_eq(harvested.calls[function], expected->calls[function]);
  }
  cr_expect_eq(xa_call_losses.calls + xa_call_losses.latencies, 0);
}

static void expect_agreement(unsigned seed) {
  struct model model = {.seed = seed};
  xa_roster_enrol();
  uint64_t began = xa_ticks();
  play(&model, 25000, true);
  uint64_t elapsed = xa_ticks() - began;
  harvest();
  expect_same_counts(&model.totals);
  cr_expect_eq(harvested.timed_calls, model.totals.timed_calls);
  cr_expect_eq(harvested.stacks, model.totals.stacks);
  cr_expect_arr_eq(harvested.latencies, model.totals.latencies, sizeof harvested.latencies);
  cr_expect(harvested.ticks > 0 && harvested.ticks <= elapsed, "%lu of %lu", harvested.ticks,
            elapsed);
  cr_expect_eq(xa_memory_used(), sizeof(struct xa_host_function) * XA_FUNCTIONS_PER_PAGE);
}

Test(model, agrees_on_one_sequence) {
  expect_agreement(1);
}

Test(model, agrees_on_another) {
  expect_agreement(2);
}

Test(model, agrees_with_the_kernels_clock) {
  xa_ticks_are_native = false;
  expect_agreement(3);
}

static _Atomic int running = THREADS;

static void *play_on_thread(void *model) {
  xa_roster_enrol();
  play(model, 6000, false);
  running--;
  return NULL;
}

Test(model, counts_agree_while_another_thread_switches_and_harvests) {
  static struct model models[THREADS];
  pthread_t threads[THREADS];
  for (unsigned i = 0; i < THREADS; i++) {
    models[i].seed = 10 + i;
    cr_assert_eq(pthread_create(&threads[i], NULL, play_on_thread, &models[i]), 0);
  }
  for (uint32_t turn = 0; running > 0; turn++) {
    toggle(1 + turn % 2);
    xa_harvest_counters();
    harvest();
  }
  struct totals expected = {0};
  for (unsigned i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
    for (uint32_t function = 1; function <= FUNCTIONS; function++) {
      expected.calls[function] += models[i].totals.calls[function];
      expected.latencies[function] += models[i].totals.latencies[function];
    }
  }
  harvest();
  expect_same_counts(&expected);
  cr_expect_eq(harvested.latencies[FUNCTIONS], expected.latencies[FUNCTIONS]);
}

static void call_loop_head(uintptr_t sp, void (*between_turns)(void)) {
  for (int turn = 0; turn < 3; turn++) {
    xa_hook_enter(XA_EVENT(1, XA_SLED_ENTRY), sp, 0);
    between_turns();
  }
  xa_hook_exit(XA_EVENT(1, XA_SLED_EXIT), sp);
}

static void demote_and_restore(void) {
  toggle(1);
  toggle(1);
}

Test(model, a_loop_head_counts_once_though_demoted_and_restored_meanwhile) {
  uintptr_t return_address = 1;
  xa_function(1)->counts_at_exit = true;
  xa_roster_enrol();
  call_loop_head((uintptr_t)&return_address, demote_and_restore);
  harvest();
  cr_expect_eq(harvested.calls[1], 1);
  cr_expect_eq(harvested.latencies[1], 1);
}
