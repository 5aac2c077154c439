#include "agent/heap/report.h"

#include <inttypes.h>
#include <string.h>

#include "agent/heap/tracker.h"
#include "agent/window/window.h"
#include "base/hash.h"
#include "exporter/profile/names.h"

#define ADVICE "raise PROFILING_ALLOCATION_SAMPLING_DISTANCE or PROFILING_MEMORY_LIMIT"

enum { PENDING_SUMS = 512 };

/* Where a count and its bytes go among a sample's values. */
struct columns {
  int count, bytes;
};

/* Live blocks of one stack and age, gathered so that the stack is looked up once for many. */
struct pending_sum {
  struct xa_stack_tally tally;
  xa_stack_id stack;
  uint32_t age;
};

struct snapshot {
  struct xa_window *window;
  uint32_t now;
  struct pending_sum sums[PENDING_SUMS];
};

static struct columns alloc_columns, live_columns;
static uint64_t untracked_reported;

void xa_heap_declare(struct xa_window *window) {
  alloc_columns.count = xa_window_declare(window, XA_TYPE_ALLOC_SAMPLES, "count");
  alloc_columns.bytes = xa_window_declare(window, XA_TYPE_ALLOC_SIZE, "bytes");
  if (!xa_tracker.live) return;
  live_columns.count = xa_window_declare(window, XA_TYPE_HEAP_LIVE_SAMPLES, "count");
  live_columns.bytes = xa_window_declare(window, XA_TYPE_HEAP_LIVE_SIZE, "bytes");
}

static struct xa_window_sample sample_of(struct columns columns, struct xa_stack_tally tally) {
  struct xa_window_sample sample = {0};
  sample.values[columns.count] = (int64_t)tally.count;
  sample.values[columns.bytes] = (int64_t)tally.amount;
  return sample;
}

static void add_with_stack(struct xa_window *window, struct xa_window_sample sample,
                           const uint64_t *words, size_t word_count) {
  uint32_t locations[XA_HEAP_MAX_FRAMES + 1];
  size_t count = 0;
  if (word_count == 0) {
    locations[count++] = xa_window_marker(window, "[stack table full]");
  } else {
    union xa_heap_key key;
    memcpy(key.words, words, word_count * sizeof *words);
    for (; count < word_count - 1; count++) {
      locations[count] = xa_window_instruction(window, key.frames[count]);
    }
    if (key.truncated) locations[count++] = xa_window_marker(window, "[truncated]");
    sample.user_labels = (xa_label_set)key.labels;
  }
  sample.locations = locations;
  sample.location_count = count;
  xa_window_add(window, &sample);
}

static void add_allocations(void *window, const uint64_t *words, size_t word_count,
                            struct xa_stack_tally tally) {
  add_with_stack(window, sample_of(alloc_columns, tally), words, word_count);
}

static void flush_sum(struct xa_window *window, const struct pending_sum *sum) {
  if (sum->tally.count == 0) return;
  struct xa_window_label age = {.key = XA_LABEL_AGE, .number = sum->age, .unit = "seconds"};
  struct xa_window_sample sample = sample_of(live_columns, sum->tally);
  sample.labels = &age;
  sample.label_count = 1;
  uint64_t words[XA_STACK_MAX_WORDS];
  add_with_stack(window, sample, words, xa_stacks_read(xa_tracker.stacks, sum->stack, words));
}

/* Seconds, rounded down to a power of two or to 0. A block may be born during the snapshot. */
static uint32_t coarse_age(uint32_t now, uint32_t birth) {
  int32_t seconds = (int32_t)(now - birth) / XA_HEAP_TICKS_PER_SECOND;
  return seconds <= 0 ? 0 : UINT32_C(1) << (31 - __builtin_clz((uint32_t)seconds));
}

static void gather_block(void *context, const struct xa_live_block *block) {
  struct snapshot *snapshot = context;
  uint32_t age = coarse_age(snapshot->now, block->birth);
  uint64_t hash = xa_hash_mix(0, (uint64_t)age << 32 | block->stack);
  struct pending_sum *sum = &snapshot->sums[hash % PENDING_SUMS];
  if (sum->stack != block->stack || sum->age != age) {
    flush_sum(snapshot->window, sum);
    *sum = (struct pending_sum){.stack = block->stack, .age = age};
  }
  sum->tally.count += block->weight.count;
  sum->tally.amount += block->weight.bytes;
}

static void add_live_heap(struct xa_window *window) {
  struct snapshot snapshot = {.window = window, .now = xa_tracker_ticks()};
  xa_live_visit(xa_tracker.live, gather_block, &snapshot);
  for (size_t i = 0; i < PENDING_SUMS; i++) flush_sum(window, &snapshot.sums[i]);

  /* An untracked block is missing from every snapshot until it is freed, which nothing notices.
   * So each window also gives the total. */
  uint64_t untracked = atomic_load(&xa_tracker.untracked);
  xa_window_loss(window, "heap_live_samples", untracked - untracked_reported, ADVICE);
  xa_window_note(window, "heap_live_untracked_total", "%" PRIu64, untracked);
  untracked_reported = untracked;
}

void xa_heap_collect(struct xa_window *window) {
  xa_window_note(window, XA_KEY_SAMPLING_DISTANCE, "%" PRIu64, atomic_load(&xa_tracker.distance));
  if (xa_tracker.live) add_live_heap(window);
  uint64_t refusals = xa_stacks_drain(xa_tracker.stacks, add_allocations, window);
  xa_window_loss(window, "allocation_stacks", refusals, ADVICE);
}

void xa_heap_forget_losses(void) {
  untracked_reported = atomic_load(&xa_tracker.untracked);
}
