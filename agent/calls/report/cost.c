#include "agent/calls/report/cost.h"

#include "agent/calls/report/scale.h"

/* Beside the two readings of the clock, whose cost varies tenfold between machines. It is fitted to
 * real programs: a tight loop hides half of it behind those readings. */
#define TIMED_NS 20.0

/* Between timed calls that lie far apart, the host's own work pushes their tables out of the
 * caches. That doubles their cost and adds this, once they are some microseconds apart. */
#define COLD_NS 20.0
#define COLD_SHARE_OF_GAP 0.02

#define HOOK_NS 8.0
#define STUB_NS 1.0
#define INLINE_NS 0.2

static double timed_call_ns;

void xa_cost_start(void) {
  timed_call_ns = TIMED_NS + 2 * xa_scale_reading_ns();
}

double xa_cost_of_rare_timed_call_ns(void) {
  return 2 * timed_call_ns + COLD_NS;
}

static double cost_of_call_ns(xa_key key) {
  if (XA_KEY_KIND(key) == XA_ENTRY_FUNCTION) return timed_call_ns;
  if (XA_KEY_KIND(key) == XA_ENTRY_COUNTED_INLINE) return INLINE_NS;
  const struct xa_host_function *function = xa_function(XA_KEY_FUNCTION(key));
  return function->object && !function->counts_at_exit ? STUB_NS : HOOK_NS;
}

struct bill {
  double all_ns, timed_ns;
};

static void add_cost(struct xa_entry *entry, void *argument) {
  struct bill *bill = argument;
  enum xa_entry_kind kind = XA_KEY_KIND(entry->key);
  if (kind != XA_ENTRY_FUNCTION && kind != XA_ENTRY_COUNTED && kind != XA_ENTRY_COUNTED_INLINE) {
    return;
  }
  double ns = (double)XA_PEEK(((struct xa_node *)entry)->calls) * cost_of_call_ns(entry->key);
  bill->all_ns += ns;
  if (kind == XA_ENTRY_FUNCTION) bill->timed_ns += ns;
}

double xa_cost_of_ledger_ns(struct xa_tree *ledger, int64_t elapsed_ns) {
  struct bill bill = {0};
  xa_tree_walk(ledger, add_cost, &bill);
  double cold_ns = bill.timed_ns * (xa_cost_of_rare_timed_call_ns() / timed_call_ns - 1);
  return bill.all_ns + XA_MIN(cold_ns, COLD_SHARE_OF_GAP * (double)elapsed_ns);
}
