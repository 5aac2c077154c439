#include "agent/heap/tracker.h"

#include <errno.h>

#include "agent/guard.h"
#include "agent/heap/sampler.h"
#include "agent/services.h"
#include "agent/unwind/unwind.h"

_Static_assert(sizeof(union xa_heap_key) <= XA_STACK_MAX_WORDS * sizeof(uint64_t),
               "the stack table must take the longest key");

/* During the start delay, allocations are the agent's only clock. */
enum { DELAY_POLL_BYTES = 4096 };

struct xa_tracker xa_tracker;

bool xa_tracker_start(uint64_t distance, bool track_live, size_t bytes_per_table) {
  xa_tracker.stacks = xa_stacks_new(bytes_per_table);
  if (!xa_tracker.stacks) return false;
  if (track_live) {
    xa_tracker.live = xa_live_new(bytes_per_table);
    if (!xa_tracker.live) return false;
    atomic_store(&xa_tracker.filter, xa_live_filter(xa_tracker.live));
  }
  atomic_store(&xa_tracker.distance, distance);
  xa_sampler_restart_after(0);
  return true;
}

static xa_stack_id hold_stack(const void *caller) {
  union xa_heap_key key;
  struct xa_unwound unwound = xa_unwind_from(caller, key.frames, XA_HEAP_MAX_FRAMES);
  key.labels = xa_thread_context.labels;
  key.truncated = unwound.truncated || unwound.count == 0;
  return xa_stacks_hold(xa_tracker.stacks, key.words, 1 + unwound.count);
}

/* On success the record takes over the hold on `stack`. */
static bool track(const void *block, struct xa_weight weight, xa_stack_id stack) {
  /* An old record here means that its block was freed in a way that no hook sees. */
  xa_tracker_freeing(block);
  struct xa_live_block record = {.weight = weight, .stack = stack, .birth = xa_tracker_ticks()};
  if (xa_live_add(xa_tracker.live, (uintptr_t)block, record)) return true;
  atomic_fetch_add(&xa_tracker.untracked, 1);
  return false;
}

static XA_NOINLINE void record(const void *block, struct xa_weight weight, const void *caller) {
  int saved_errno = errno;
  xa_guard_enter();
  xa_stack_id stack = hold_stack(caller);
  struct xa_stack_tally tally = {.count = weight.count, .amount = weight.bytes};
  xa_stacks_count(xa_tracker.stacks, stack, tally);
  bool tracked = xa_tracker.live && track(block, weight, stack);
  if (!tracked) xa_stacks_release(xa_tracker.stacks, stack);
  xa_guard_leave();
  errno = saved_errno;
}

void *xa_tracker_allocated(void *block, size_t size, const void *caller) {
  if (!block || xa_sampler_skips(size)) return block;
  bool is_hosts = !xa_guard_is_held();
  if (is_hosts && xa_runtime_poll_delay()) {
    xa_sampler_restart_after(DELAY_POLL_BYTES);
    return block;
  }
  /* Draw a new gap even if this sample is thrown away, or the next block would inherit it. */
  struct xa_weight weight;
  bool picked = xa_sampler_pick(size, atomic_load(&xa_tracker.distance), &weight);
  if (picked && is_hosts && !atomic_load(&xa_tracker.paused)) {
    record(block, weight, caller);
  }
  return block;
}

struct xa_live_claim xa_tracker_detach(const void *block) {
  if (!atomic_load(&xa_tracker.filter)) return (struct xa_live_claim){0};
  return xa_live_detach(xa_tracker.live, (uintptr_t)block);
}

void xa_tracker_settle(struct xa_live_claim claim, bool freed) {
  if (!claim.key) return;
  if (freed) {
    xa_stacks_release(xa_tracker.stacks, xa_live_erase(xa_tracker.live, claim));
  } else {
    xa_live_reattach(claim);
  }
}

void xa_tracker_freeing(const void *block) {
  xa_tracker_settle(xa_tracker_detach(block), true);
}
