#include "exporter/symbols/dwarf/curfew.h"

#include <stdatomic.h>

#include "base/clock.h"

static _Atomic int64_t curfew_ns = XA_NEVER;

void xa_dwarf_set_curfew(int64_t monotonic_ns) {
  atomic_store(&curfew_ns, monotonic_ns);
}

bool xa_dwarf_is_past_curfew(void) {
  return xa_monotonic_ns() >= atomic_load(&curfew_ns);
}
