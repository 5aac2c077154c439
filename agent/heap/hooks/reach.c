#include "agent/heap/hooks/reach.h"

#include <stdint.h>
#include <string.h>

#include "agent/heap/sampler.h"
#include "agent/modules/modules.h"
#include "agent/threads/next.h"
#include "base/log.h"

#define OR_TURN_OFF ", or set PROFILING_ALLOCATION_ENABLED=false"

/* A trial, not a comparison of addresses: a PLT entry or another wrapper may well lead to us. */
static bool leads_to_us(void *(*host_malloc)(size_t), void (*host_free)(void *)) {
  size_t budget = xa_sampler_mask();
  void *block = host_malloc(1);
  bool seen = xa_sampler_unmask(budget);
  host_free(block);
  return seen;
}

static void explain(const void *host_malloc) {
  const struct xa_module *owner = xa_module_at((uintptr_t)host_malloc);
  if (xa_global_symbol("__sanitizer_get_allocated_size")) {
    xa_log(XA_LOG_WARN,
           "allocations are not profiled: a sanitizer has taken over malloc; "
           "build without -fsanitize" OR_TURN_OFF);
  } else if (!owner || owner == xa_module_executable()) {
    xa_log(XA_LOG_WARN,
           "allocations are not profiled: the program has an allocator linked into it; "
           "link that as a shared library, after -lxray_agent" OR_TURN_OFF);
  } else if (strstr(owner->path, "/libc.so")) {
    xa_log(XA_LOG_WARN,
           "allocations are not profiled: malloc goes straight to libc, as the agent came in "
           "through a library or its symbols are hidden; link the program itself with "
           "-lxray_agent or start it with LD_PRELOAD=libxray_agent.so.1" OR_TURN_OFF);
  } else {
    xa_log(XA_LOG_WARN,
           "allocations are not profiled: %s comes before the agent and has its own malloc; "
           "put the agent first, on the link line and in LD_PRELOAD" OR_TURN_OFF,
           owner->path);
  }
}

/* A copy of jemalloc under a prefix, as Redis and Rust programs bundle it, leaves malloc alone. */
static void warn_of_private_allocator(void) {
  static const char *const names[] = {"je_malloc", "_rjem_malloc"};
  for (size_t i = 0; i < XA_LENGTH(names); i++) {
    if (!xa_global_symbol(names[i])) continue;
    xa_log(XA_LOG_WARN,
           "allocations through %s are not profiled, only those through malloc; "
           "build the program to use a shared jemalloc, without a prefix",
           names[i]);
    return;
  }
}

bool xa_heap_check_reach(void) {
  void *host_malloc = xa_global_symbol("malloc");
  if (!leads_to_us(host_malloc, xa_global_symbol("free"))) {
    explain(host_malloc);
    return false;
  }
  warn_of_private_allocator();
  return true;
}
