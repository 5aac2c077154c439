#include "agent/sleds/area.h"

#include <sys/mman.h>
#include <unistd.h>

#include "agent/sleds/stub_unwind.h"
#include "base/memory.h"
#include "base/relaxed.h"

enum { MAX_AREAS = 1024, LOWEST_ADDRESS = 1 << 20, PLACES_ABOVE = 16 };

/* For signal handlers. An entry is free while its `end` is 0. A thread that runs in an area is in a
 * loaded module, so the entry that it matches is not changing. */
static struct {
  _Atomic uintptr_t start, count_stubs, end;
} published[MAX_AREAS];
static _Atomic size_t published_count;

struct request {
  uintptr_t floor, code_end;
  size_t size;
};

static uintptr_t round_up(uintptr_t value, uintptr_t unit) {
  return (value + unit - 1) / unit * unit;
}

static uintptr_t map_at(uintptr_t hint, size_t size) {
  void *pages = mmap((void *)hint, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? 0 : (uintptr_t)pages;
}

static uintptr_t map_in_reach(const struct request *request, uintptr_t hint) {
  uintptr_t start = map_at(hint, request->size);
  if (!start) return 0;
  uintptr_t span = XA_MAX(start + request->size, request->code_end) - XA_MIN(start, request->floor);
  if (span <= XA_ARCH_BRANCH_REACH) return start;
  munmap((void *)start, request->size);
  return 0;
}

/* The kernel's own choice suits a library. An executable's heap grows upward from it, so there the
 * area goes below, or else as far above as it may, unless long jumps spare the heap that limit. */
static uintptr_t map_near(const struct request *request, size_t page) {
  uintptr_t start = map_in_reach(request, 0);
  uintptr_t floor = request->floor / page * page;
  for (uintptr_t gap = request->size;
       !start && gap <= XA_ARCH_BRANCH_REACH && gap + LOWEST_ADDRESS <= floor; gap *= 2) {
    start = map_in_reach(request, floor - gap);
  }
  for (uintptr_t place = XA_ARCH_HAS_LONG_JUMPS ? 0 : PLACES_ABOVE; !start && place > 0; place--) {
    uintptr_t end = floor + XA_ARCH_BRANCH_REACH / PLACES_ABOVE * place;
    start = map_in_reach(request, (end - request->size) / page * page);
  }
  return start ? start
               : map_at(floor > request->size + LOWEST_ADDRESS ? floor - request->size : 0,
                        request->size);
}

static void publish(const struct xa_area *area) {
  size_t index = 0;
  while (index < MAX_AREAS && XA_PEEK(published[index].end) != 0) index++;
  if (index == MAX_AREAS) return; /* Its stubs will end a sampled stack, which is harmless. */
  XA_POKE(published[index].start, area->start);
  XA_POKE(published[index].count_stubs, area->count_stubs);
  /* Release: a handler that sees `end` must see the rest. */
  atomic_store_explicit(&published[index].end, area->end, memory_order_release);
  if (index == XA_PEEK(published_count)) XA_POKE(published_count, index + 1);
}

bool xa_area_map(struct xa_area *area, uintptr_t floor, uintptr_t code_end, size_t sleds,
                 size_t functions) {
  size_t page = (size_t)getpagesize();
  size_t count_stubs = XA_MIN(functions, (size_t)XA_COUNTER_PAGES * XA_COUNTERS_PER_PAGE);
  size_t hook_bytes =
      round_up(XA_ARCH_AREA_HEADER_SIZE + sleds * XA_ARCH_HOOK_STUB_SIZE, XA_ARCH_COUNT_STUB_SIZE);
  size_t size = round_up(hook_bytes + count_stubs * XA_ARCH_COUNT_STUB_SIZE, page);
  if (!xa_memory_charge_table(size)) return false;
  uintptr_t start = map_near(&(struct request){floor, code_end, size}, page);
  if (!start) {
    xa_memory_refund_table(size);
    return false;
  }
  *area = (struct xa_area){.start = start,
                           .count_stubs = start + hook_bytes,
                           .end = start + size,
                           .count_stub_capacity = (uint32_t)count_stubs};
  publish(area);
  return true;
}

void xa_area_unmap(struct xa_area *area) {
  if (!area->start) return;
  for (size_t i = 0; i < XA_PEEK(published_count); i++) {
    if (XA_PEEK(published[i].start) == area->start) atomic_store(&published[i].end, 0);
  }
  xa_unmap((void *)area->start, area->end - area->start);
  *area = (struct xa_area){0};
}

bool xa_sleds_unwind_stub(struct xa_stub_frame *frame) {
  uintptr_t pc = frame->pc;
  for (size_t i = 0; i < XA_PEEK(published_count); i++) {
    uintptr_t end = atomic_load_explicit(&published[i].end, memory_order_acquire);
    uintptr_t hook_stubs = XA_PEEK(published[i].start) + XA_ARCH_AREA_HEADER_SIZE;
    uintptr_t count_stubs = XA_PEEK(published[i].count_stubs);
    atomic_thread_fence(memory_order_acquire);
    if (pc < hook_stubs || pc >= end || XA_PEEK(published[i].end) != end) continue;
    if (pc < count_stubs) {
      xa_arch_unwind_hook_stub(pc - (pc - hook_stubs) % XA_ARCH_HOOK_STUB_SIZE, frame);
    } else {
      xa_arch_unwind_count_stub(pc - (pc - count_stubs) % XA_ARCH_COUNT_STUB_SIZE, frame);
    }
    return true;
  }
  return false;
}
