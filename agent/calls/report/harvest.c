#include "agent/calls/report/harvest.h"

#include <pthread.h>

#include "agent/calls/record/roster.h"
#include "agent/calls/report/ledger.h"
#include "agent/calls/report/running.h"
#include "agent/sleds/patch.h"

/* A tree larger than this is begun afresh each window, so that old stacks do not crowd out new. */
enum { LASTING_TREE = 256 * 1024 };

enum depth { LEFTOVERS, COUNTERS, EVERYTHING };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All under the lock. */
static struct xa_tree *ledger;
static bool is_paused;
static uint32_t last_stamp;
static uint32_t slot_owners[XA_INLINE_SLOTS];

struct harvest {
  struct xa_posting posting; /* Its ledger is NULL if all is to be thrown away. */
  struct xa_running running;
};

static void post_counted(const struct harvest *harvest, enum xa_entry_kind kind, uint32_t function,
                         uintptr_t calls) {
  if (calls == 0 || function == 0) return;
  XA_ADD(xa_function(function)->counted_calls, calls);
  if (harvest->posting.ledger)
    xa_ledger_add_counted(&harvest->posting, XA_KEY(kind, function), calls);
}

static uintptr_t take(uintptr_t count, uintptr_t *taken) {
  uintptr_t news = count - *taken;
  *taken = count;
  return news;
}

static void take_inline_counters(const struct harvest *harvest, struct xa_recorder *recorder) {
  uintptr_t news[XA_INLINE_SLOTS];
  pthread_mutex_lock(&recorder->lifeline);
  for (size_t i = 0; i < XA_INLINE_SLOTS; i++) {
    uintptr_t count = XA_PEEK(recorder->has_ended) ? 0 : XA_PEEK(recorder->inline_counters[i]);
    news[i] = take(count, &recorder->inline_taken[i]);
  }
  pthread_mutex_unlock(&recorder->lifeline);
  for (size_t i = 0; i < XA_INLINE_SLOTS; i++) {
    post_counted(harvest, XA_ENTRY_COUNTED_INLINE, slot_owners[i], news[i]);
  }
}

static void take_counter_pages(const struct harvest *harvest, struct xa_recorder *recorder) {
  for (uint32_t index = 0; index < XA_COUNTER_PAGES; index++) {
    struct xa_counter_page *page = (struct xa_counter_page *)atomic_load_explicit(
        &recorder->counter_pages[index], memory_order_acquire);
    for (uint32_t i = 0; page && i < XA_COUNTERS_PER_PAGE; i++) {
      uintptr_t calls = take(XA_PEEK(page->counts[i]), &page->taken[i]);
      if (calls == 0) continue;
      post_counted(harvest, XA_ENTRY_COUNTED,
                   xa_patch_counter_owner(index * XA_COUNTERS_PER_PAGE + i), calls);
    }
  }
}

static void take_strays(uint32_t id, void *harvest) {
  struct xa_host_function *function = xa_function(id);
  if (XA_PEEK(function->stray_calls) == 0) return;
  post_counted(harvest, XA_ENTRY_COUNTED, id, XA_TAKE(function->stray_calls));
}

static void take_node(const struct harvest *harvest, struct xa_node *node) {
  uint64_t calls = XA_PEEK(node->calls) - node->taken_calls;
  uint64_t all_ticks =
      node == harvest->running.node ? harvest->running.ticks : XA_PEEK(node->ticks);
  uint64_t ticks = (int64_t)(all_ticks - node->taken_ticks) > 0 ? all_ticks - node->taken_ticks : 0;
  if (calls == 0 && ticks == 0) return;
  node->taken_calls += calls;
  node->taken_ticks += ticks;
  if (harvest->posting.ledger) xa_ledger_add_node(&harvest->posting, node, calls, ticks);
}

static void take_latencies(const struct harvest *harvest, struct xa_latencies *row) {
  uint32_t news[XA_LATENCY_ROW];
  uint32_t any = 0;
  for (size_t i = 0; i < XA_LATENCY_ROW; i++) {
    news[i] = XA_PEEK(row->counts[i]) - row->taken[i];
    row->taken[i] += news[i];
    any |= news[i];
  }
  if (any && harvest->posting.ledger) xa_ledger_add_latencies(&harvest->posting, &row->entry, news);
}

static void take_slow_call(const struct harvest *harvest, xa_key key, struct xa_slow_call *shared) {
  /* Acquire and release: see struct xa_slow_call. */
  uint64_t ticks = atomic_load_explicit(&shared->ticks, memory_order_acquire);
  if (ticks == 0) return;
  struct xa_slow_call call = {.ticks = ticks,
                              .end = XA_PEEK(shared->end),
                              .span_id = XA_PEEK(shared->span_id),
                              .root_span_id = XA_PEEK(shared->root_span_id),
                              .caller = XA_PEEK(shared->caller)};
  bool is_ours = atomic_compare_exchange_strong_explicit(
      &shared->ticks, &ticks, 0, memory_order_release, memory_order_relaxed);
  if (is_ours && harvest->posting.ledger) xa_ledger_add_slow_call(&harvest->posting, key, &call);
}

static void take_entry(struct xa_entry *entry, void *harvest) {
  switch (XA_KEY_KIND(entry->key)) {
    case XA_ENTRY_FUNCTION:
    case XA_ENTRY_UNPLACED:
      take_node(harvest, (struct xa_node *)entry);
      break;
    case XA_ENTRY_LATENCIES:
      take_latencies(harvest, (struct xa_latencies *)entry);
      break;
    case XA_ENTRY_SLOW_CALLS:
      for (size_t i = 0; i < XA_SLOW_CALLS_KEPT; i++) {
        take_slow_call(harvest, entry->key, &((struct xa_slow_calls *)entry)->calls[i]);
      }
      break;
    default: /* Time outside all timed functions is not reported. */
      break;
  }
}

static bool is_in_tree(const struct xa_node *node, const struct xa_tree *tree) {
  while (node && node->entry.parent) node = node->entry.parent;
  return node == &tree->root;
}

static void take_retired_tree(struct harvest *harvest, struct xa_recorder *recorder,
                              struct xa_tree *tree) {
  if (is_in_tree(recorder->advanced, tree)) xa_running_settle(recorder, &harvest->running);
  xa_tree_walk(tree, take_entry, harvest);
  xa_tree_clear(tree);
  /* Release: the thread may move to this tree again, and must find it clear. */
  atomic_store_explicit(&recorder->retired_tree, NULL, memory_order_release);
}

static void take_trees(struct harvest *harvest, struct xa_recorder *recorder) {
  /* A thread caught inside an event keeps its advance until it can be read. */
  if (xa_running_call(recorder, &harvest->running)) xa_running_settle(recorder, &harvest->running);
  for (size_t i = 0; i < XA_LENGTH(recorder->trees); i++) {
    xa_tree_walk(&recorder->trees[i], take_entry, harvest);
  }
}

static struct harvest begin_harvest(const struct xa_recorder *recorder) {
  if (is_paused) return (struct harvest){0};
  char name[XA_THREAD_NAME_SIZE] = "";
  if (recorder && recorder->thread) xa_thread_name(recorder->thread, name);
  last_stamp = last_stamp == UINT32_MAX ? 1 : last_stamp + 1;
  return (struct harvest){.posting = {.ledger = ledger,
                                      .thread = xa_ledger_thread(ledger, name),
                                      .thread_id = recorder ? xa_thread_id(recorder->thread) : 0,
                                      .stamp = last_stamp}};
}

static bool has_ended(struct xa_recorder *recorder) {
  if (!XA_PEEK(recorder->has_ended)) return false;
  /* Waits until the thread has let go of the recorder. */
  pthread_mutex_lock(&recorder->lifeline);
  pthread_mutex_unlock(&recorder->lifeline);
  return true;
}

static void take_recorder(struct xa_recorder *recorder, enum depth depth) {
  bool is_last = has_ended(recorder);
  if (is_last) depth = EVERYTHING;
  /* Acquire: pairs with the release in xa_shadow_sync(). */
  struct xa_tree *retired = atomic_load_explicit(&recorder->retired_tree, memory_order_acquire);
  if (depth == LEFTOVERS && !retired) return;

  struct harvest harvest = begin_harvest(recorder);
  if (retired) take_retired_tree(&harvest, recorder, retired);
  if (depth >= COUNTERS) {
    take_inline_counters(&harvest, recorder);
    take_counter_pages(&harvest, recorder);
  }
  if (depth == EVERYTHING) take_trees(&harvest, recorder);
  if (is_last) xa_roster_remove(recorder);
}

/* Without a ledger everything stays where it is, for a later harvest. */
static bool take_all(enum depth depth) {
  if (!ledger) ledger = xa_ledger_new();
  if (!ledger) return false;
  ledger->is_out_of_memory = false;
  for (struct xa_recorder *recorder = xa_roster_first(), *next; recorder; recorder = next) {
    next = recorder->next;
    if (recorder->is_void) {
      xa_roster_remove(recorder);
    } else {
      take_recorder(recorder, depth);
    }
  }
  if (depth >= COUNTERS) {
    struct harvest nameless = begin_harvest(NULL);
    xa_functions_visit_touched(XA_NEWS_STRAY_CALLS, take_strays, &nameless);
  }
  return true;
}

static void take_all_locked(enum depth depth) {
  pthread_mutex_lock(&lock);
  take_all(depth);
  pthread_mutex_unlock(&lock);
}

void xa_harvest_counters(void) {
  take_all_locked(COUNTERS);
}

void xa_harvest_leftovers(void) {
  take_all_locked(LEFTOVERS);
}

static void ask_for_new_trees(void) {
  for (struct xa_recorder *recorder = xa_roster_first(); recorder; recorder = recorder->next) {
    const struct xa_tree *tree = XA_PEEK(recorder->tree);
    if (XA_PEEK(tree->size) > LASTING_TREE || XA_PEEK(tree->has_overflowed)) {
      XA_POKE(recorder->wants_new_tree, true);
    }
  }
  /* Also makes threads that were refused memory ask again. */
  xa_epoch_advance();
}

struct xa_tree *xa_harvest_window(void) {
  pthread_mutex_lock(&lock);
  take_all(EVERYTHING);
  struct xa_tree *window = ledger;
  ledger = NULL;
  ask_for_new_trees();
  pthread_mutex_unlock(&lock);
  return window;
}

void xa_harvest_set_paused(bool paused) {
  pthread_mutex_lock(&lock);
  if (paused != is_paused) take_all(EVERYTHING);
  is_paused = paused;
  pthread_mutex_unlock(&lock);
}

bool xa_harvest_give_slots(const uint32_t owners[XA_INLINE_SLOTS]) {
  pthread_mutex_lock(&lock);
  bool is_done = take_all(COUNTERS);
  for (size_t i = 0; is_done && i < XA_INLINE_SLOTS; i++) slot_owners[i] = owners[i];
  pthread_mutex_unlock(&lock);
  return is_done;
}

void xa_harvest_before_fork(void) {
  pthread_mutex_lock(&lock);
}

void xa_harvest_after_fork_in_parent(void) {
  pthread_mutex_unlock(&lock);
}

void xa_harvest_after_fork_in_child(void) {
  xa_ledger_free(ledger);
  ledger = NULL;
  xa_functions_visit_touched(XA_NEWS_STRAY_CALLS, take_strays, &(struct harvest){0});
  xa_roster_after_fork_in_child();
  xa_call_losses = (struct xa_call_losses){0};
  pthread_mutex_unlock(&lock);
}
