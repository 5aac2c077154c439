#include "agent/calls/tree/tree.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>

static _Atomic size_t bytes_held;
static int allocations_left = INT32_MAX;

static void *allocate(size_t size) {
  if (allocations_left-- <= 0) return NULL;
  bytes_held += size;
  return calloc(1, size);
}

static void release(void *block, size_t size) {
  bytes_held -= size;
  free(block);
}

static const struct xa_tree_memory memory = {.allocate = allocate, .release = release};
static struct xa_tree tree;

enum { NODES = 20000 };
static struct xa_node *nodes[NODES + 1];

/* Node `i` hangs from node `i / 4`, by a key that many share. */
static xa_key key_of(size_t i) {
  return 1 + i % 4;
}

/* Returns how many found room. */
static size_t fill(void) {
  nodes[0] = &tree.root;
  size_t count = 0;
  while (count < NODES) {
    nodes[count + 1] = xa_tree_find_or_add(&tree, nodes[count / 4], key_of(count));
    if (!nodes[count + 1]) break;
    count++;
  }
  return count;
}

static void count_entry(struct xa_entry *entry, void *count) {
  if (entry == &tree.unplaced.entry) return;
  size_t i = (*(size_t *)count)++;
  if (entry->key != key_of(i) || !entry->parent) abort();
}

static size_t walk(void) {
  size_t count = 0;
  xa_tree_walk(&tree, count_entry, &count);
  return count;
}

static void expect_whole_then_clear(size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (xa_tree_find(&tree, nodes[i / 4], key_of(i)) != nodes[i + 1]) cr_assert_fail("lost %zu", i);
  }
  cr_expect_null(xa_tree_find(&tree, &tree.root, 99));
  cr_expect_eq(walk(), count);
  cr_expect_eq(tree.size, bytes_held);
  xa_tree_clear(&tree);
  cr_expect_eq(bytes_held, 0);
  cr_expect_eq(walk(), 0);
}

Test(tree, entries_never_move_as_it_grows) {
  xa_tree_init(&tree, &memory, SIZE_MAX);
  cr_expect_eq(fill(), NODES);
  cr_expect_eq(fill(), NODES);
  cr_expect_not(tree.has_overflowed);
  expect_whole_then_clear(NODES);
}

Test(tree, when_full_of_stacks_has_room_for_latencies) {
  const size_t limit = 256 * 1024;
  xa_tree_init(&tree, &memory, limit);
  size_t count = fill();
  cr_expect(count > 1000 && count < NODES && tree.has_overflowed);
  uint32_t rows = 0;
  while (xa_tree_find_or_add(&tree, &tree.root, xa_latency_key(rows + 1, 0))) rows++;
  cr_expect_gt(rows, 100);
  cr_expect_leq(bytes_held, limit);
  xa_tree_clear(&tree);
  cr_expect_eq(fill(), count);
  expect_whole_then_clear(count);
}

Test(tree, survives_the_failure_of_each_allocation) {
  xa_tree_init(&tree, &memory, SIZE_MAX);
  for (int allowed = 0; allowed < 16; allowed++) {
    allocations_left = allowed;
    expect_whole_then_clear(fill());
  }
}

static void *write_tree(void *unused) {
  fill();
  return unused;
}

Test(tree, is_walked_while_it_is_written) {
  xa_tree_init(&tree, &memory, SIZE_MAX);
  pthread_t writer;
  cr_assert_eq(pthread_create(&writer, NULL, write_tree, NULL), 0);
  bool has_shrunk = false;
  for (size_t seen = 0; seen < NODES;) {
    size_t count = walk();
    has_shrunk |= count < seen;
    seen = count;
  }
  pthread_join(writer, NULL);
  cr_expect_not(has_shrunk);
  expect_whole_then_clear(NODES);
}

static uint64_t reported_for(uint64_t ticks) {
  uint32_t bucket = xa_latency_bucket(ticks);
  xa_key key = xa_latency_key(XA_MAX_FUNCTIONS - 1, bucket);
  if (XA_KEY_KIND(key) != XA_ENTRY_LATENCIES || XA_KEY_FUNCTION(key) != XA_MAX_FUNCTIONS - 1)
    abort();
  return xa_latency_of(key, bucket % XA_LATENCY_ROW);
}

/* Far past a year at 5 GHz. The rest of the 5% is for rounding the label. */
Test(histogram, a_bucket_is_within_a_thirty_second_of_its_calls) {
  for (uint64_t ticks = 0, last = 0; ticks < UINT64_MAX / 2; ticks += 1 + ticks / 997) {
    uint64_t value = reported_for(ticks);
    if (XA_MAX(value, ticks) - XA_MIN(value, ticks) > ticks / 32 || value < last) {
      cr_assert_fail("%lu ticks are reported as %lu", ticks, value);
    }
    last = value;
  }
  cr_expect_geq(reported_for(UINT64_MAX), UINT64_MAX / 32 * 31);
}

Test(slow_calls, the_slowest_are_kept) {
  struct xa_slow_calls slow = {0};
  for (uint64_t i = 0; i < 100; i++) {
    uint64_t ticks = 1 + i * 37 % 100;
    struct xa_slow_call *place = xa_slow_calls_make_room(&slow, ticks);
    if (place) place->ticks = ticks;
  }
  uint64_t sum = 0;
  for (size_t i = 0; i < XA_SLOW_CALLS_KEPT; i++) sum += slow.calls[i].ticks;
  cr_expect_eq(sum, 100 + 99 + 98 + 97 + 96);
}
