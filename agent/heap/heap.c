#include "agent/heap/heap.h"

#include "agent/heap/hooks/reach.h"
#include "agent/heap/report.h"
#include "agent/heap/sampler.h"
#include "agent/heap/tracker.h"
#include "base/log.h"
#include "base/memory.h"
#include "settings/settings.h"

/* The stacks and the live blocks may each take this part of the memory limit, which leaves half of
 * the room for tables to the other features. */
enum { TABLE_SHARE = 8 };

static bool start(const struct xa_settings *settings) {
  if (!settings->allocation_enabled || !xa_heap_check_reach()) return false;
  if (xa_tracker_start(settings->allocation_sampling_distance, settings->heap_live_enabled,
                       xa_memory_limit() / TABLE_SHARE)) {
    return true;
  }
  xa_log(XA_LOG_WARN,
         "allocations are not profiled: there is no memory for their tables; "
         "raise PROFILING_MEMORY_LIMIT");
  return false;
}

static void set_paused(bool paused) {
  atomic_store(&xa_tracker.paused, paused);
}

/* The child owns a copy of every live block, so those records stay. No table has a lock to reset.
 */
static void after_fork_in_child(void) {
  xa_stacks_forget_counts(xa_tracker.stacks);
  xa_heap_forget_losses();
  xa_sampler_restart_after(0);
}

const struct xa_feature xa_heap_feature = {
    .start = start,
    .declare = xa_heap_declare,
    .collect = xa_heap_collect,
    .set_paused = set_paused,
    .after_fork_in_child = after_fork_in_child,
};
