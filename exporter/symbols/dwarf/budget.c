#include "exporter/symbols/dwarf/budget.h"

#include <stdatomic.h>

#include "base/clock.h"

/* The budget starts with enough for small libraries, and grows by 0.2% of the time that passes. */
#define FIRST_BUDGET_NS (15 * XA_MILLISECOND)
enum { TIME_TO_EARN = 500 };

static int64_t started_ns, spent_ns;
static _Atomic int64_t curfew_ns = XA_NEVER;

void xa_dwarf_start_budget(void) {
  started_ns = xa_monotonic_ns();
  spent_ns = 0;
}

bool xa_dwarf_afford(int64_t cpu_ns) {
  int64_t budget_ns = FIRST_BUDGET_NS + ((xa_monotonic_ns() - started_ns) / TIME_TO_EARN);
  if (started_ns && spent_ns + cpu_ns > budget_ns) return false;
  spent_ns += cpu_ns;
  return true;
}

void xa_dwarf_set_curfew(int64_t monotonic_ns) {
  atomic_store(&curfew_ns, monotonic_ns);
}

bool xa_dwarf_is_past_curfew(void) {
  return xa_monotonic_ns() >= atomic_load(&curfew_ns);
}
