#include "agent/calls/report/take.h"

#include "agent/calls/record/durations.h"
#include "agent/calls/report/running.h"
#include "agent/sleds/patch.h"

static void post_counted(const struct xa_posting *posting, enum xa_entry_kind kind,
                         uint32_t function, uintptr_t calls) {
  if (calls == 0 || function == 0) return;
  XA_ADD(xa_function(function)->counted_calls, calls);
  if (posting->ledger) xa_ledger_add_counted(posting, XA_KEY(kind, function), calls);
}

static uintptr_t take(uintptr_t count, uintptr_t *taken) {
  uintptr_t news = count - *taken;
  *taken = count;
  return news;
}

static void take_inline_counters(const struct xa_posting *posting, struct xa_recorder *recorder,
                                 const uint32_t slot_owners[XA_INLINE_SLOTS]) {
  uintptr_t news[XA_INLINE_SLOTS];
  pthread_mutex_lock(&recorder->lifeline);
  for (size_t i = 0; i < XA_INLINE_SLOTS; i++) {
    uintptr_t count = XA_PEEK(recorder->has_ended) ? 0 : XA_PEEK(recorder->inline_counters[i]);
    news[i] = take(count, &recorder->inline_taken[i]);
  }
  pthread_mutex_unlock(&recorder->lifeline);
  for (size_t i = 0; i < XA_INLINE_SLOTS; i++) {
    post_counted(posting, XA_ENTRY_COUNTED_INLINE, slot_owners[i], news[i]);
  }
}

static void take_counter_pages(const struct xa_posting *posting, struct xa_recorder *recorder) {
  for (uint32_t index = 0; index < XA_COUNTER_PAGES; index++) {
    struct xa_counter_page *page = (struct xa_counter_page *)atomic_load_explicit(
        &recorder->counter_pages[index], memory_order_acquire);
    for (uint32_t i = 0; page && i < XA_COUNTERS_PER_PAGE; i++) {
      uintptr_t calls = take(XA_PEEK(page->counts[i]), &page->taken[i]);
      if (calls == 0) continue;
      post_counted(posting, XA_ENTRY_COUNTED,
                   xa_patch_counter_owner(index * XA_COUNTERS_PER_PAGE + i), calls);
    }
  }
}

void xa_take_counters(const struct xa_posting *posting, struct xa_recorder *recorder,
                      const uint32_t slot_owners[XA_INLINE_SLOTS]) {
  /* Such a thread ends inline counting, and marks what was so counted as an estimate. */
  if (!xa_recorder_may_vanish(recorder)) take_inline_counters(posting, recorder, slot_owners);
  take_counter_pages(posting, recorder);
}

static void take_strays(uint32_t id, void *posting) {
  struct xa_host_function *function = xa_function(id);
  if (XA_PEEK(function->stray_calls) == 0) return;
  post_counted(posting, XA_ENTRY_COUNTED, id, XA_TAKE(function->stray_calls));
}

void xa_take_strays(const struct xa_posting *posting) {
  xa_functions_visit_touched(XA_NEWS_STRAY_CALLS, take_strays, (void *)posting);
}

struct walk {
  const struct xa_posting *posting;
  struct xa_recorder *recorder;
  struct xa_running running;
};

static void take_node(const struct walk *walk, struct xa_node *node) {
  uint64_t calls = XA_PEEK(node->calls) - node->taken_calls;
  uint64_t all_ticks = node == walk->running.node ? walk->running.ticks : XA_PEEK(node->ticks);
  uint64_t ticks = (int64_t)(all_ticks - node->taken_ticks) > 0 ? all_ticks - node->taken_ticks : 0;
  if (calls == 0 && ticks == 0) return;
  node->taken_calls += calls;
  node->taken_ticks += ticks;
  if (walk->posting->ledger) xa_ledger_add_node(walk->posting, node, calls, ticks);
}

/* Leaves out a latency that has been reported already. */
static void repay(struct xa_recorder *recorder, xa_key row, uint32_t news[XA_LATENCY_ROW]) {
  uint64_t debt = recorder->borrowed_latency;
  if (!debt || xa_deferred_row(debt) != row || news[xa_deferred_column(debt)] == 0) return;
  news[xa_deferred_column(debt)]--;
  recorder->borrowed_latency = 0;
}

/* A thread's last latency stays deferred for as long as it sleeps, so it is reported in advance.
 * With one debt at a time, and after the histograms were read, none is reported twice. */
static void borrow(const struct xa_posting *posting, struct xa_recorder *recorder) {
  uint64_t latency = XA_PEEK(recorder->deferred_latency);
  if (!latency || recorder->borrowed_latency) return;
  recorder->borrowed_latency = latency;
  uint32_t counts[XA_LATENCY_ROW] = {0};
  counts[xa_deferred_column(latency)] = 1;
  struct xa_entry row = {.parent = recorder->root, .key = xa_deferred_row(latency)};
  if (posting->ledger) xa_ledger_add_latencies(posting, &row, counts);
}

static void take_latencies(const struct walk *walk, struct xa_latencies *row) {
  uint32_t news[XA_LATENCY_ROW];
  uint32_t any = 0;
  for (size_t i = 0; i < XA_LATENCY_ROW; i++) {
    news[i] = atomic_load_explicit(&row->counts[i], memory_order_acquire) - row->taken[i];
    row->taken[i] += news[i];
    any |= news[i];
  }
  repay(walk->recorder, row->entry.key, news);
  if (any && walk->posting->ledger) xa_ledger_add_latencies(walk->posting, &row->entry, news);
}

static void take_slow_call(const struct walk *walk, xa_key key, struct xa_slow_call *shared) {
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
  if (is_ours && walk->posting->ledger) xa_ledger_add_slow_call(walk->posting, key, &call);
}

static void take_entry(struct xa_entry *entry, void *walk) {
  switch (XA_KEY_KIND(entry->key)) {
    case XA_ENTRY_FUNCTION:
    case XA_ENTRY_UNPLACED:
      take_node(walk, (struct xa_node *)entry);
      break;
    case XA_ENTRY_LATENCIES:
      take_latencies(walk, (struct xa_latencies *)entry);
      break;
    case XA_ENTRY_SLOW_CALLS:
      for (size_t i = 0; i < XA_SLOW_CALLS_KEPT; i++) {
        take_slow_call(walk, entry->key, &((struct xa_slow_calls *)entry)->calls[i]);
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

void xa_take_retired_tree(const struct xa_posting *posting, struct xa_recorder *recorder,
                          struct xa_tree *tree) {
  struct walk walk = {.posting = posting, .recorder = recorder};
  if (is_in_tree(recorder->advanced, tree)) xa_running_settle(recorder, &walk.running);
  xa_tree_walk(tree, take_entry, &walk);
  xa_tree_clear(tree);
  /* Release: the thread may move to this tree again, and must find it clear. */
  atomic_store_explicit(&recorder->retired_tree, NULL, memory_order_release);
}

void xa_take_trees(const struct xa_posting *posting, struct xa_recorder *recorder) {
  struct walk walk = {.posting = posting, .recorder = recorder};
  /* A thread caught inside an event keeps its advance until it can be read. */
  if (xa_running_call(recorder, &walk.running)) xa_running_settle(recorder, &walk.running);
  for (size_t i = 0; i < XA_LENGTH(recorder->trees); i++) {
    xa_tree_walk(&recorder->trees[i], take_entry, &walk);
  }
  borrow(posting, recorder);
}
