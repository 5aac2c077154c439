#include "agent/sleds/functions.h"

#include "base/memory.h"

enum { PAGES = XA_MAX_FUNCTIONS / XA_FUNCTIONS_PER_PAGE };
#define PAGE_BYTES (XA_FUNCTIONS_PER_PAGE * sizeof(struct xa_host_function))

_Atomic(struct xa_host_function *) xa_function_pages[PAGES];
_Atomic bool xa_function_detours[XA_MAX_FUNCTIONS];
_Atomic uint32_t xa_epoch = 1;

static _Atomic uint32_t end = 1;
static _Atomic bool touched[XA_NEWS_KINDS][PAGES];

static bool ensure_page(uint32_t index) {
  if (atomic_load_explicit(&xa_function_pages[index], memory_order_acquire)) return true;
  struct xa_host_function *page = xa_map(PAGE_BYTES);
  if (!page) return false;
  for (size_t i = 0; i < XA_FUNCTIONS_PER_PAGE; i++) {
    page[i].rule = XA_RULE_ABSENT;
    page[i].inline_slot = XA_NO_SLOT;
    page[i].count_stub = XA_NO_COUNTER;
    XA_POKE(page[i].counter, XA_NO_COUNTER);
  }
  struct xa_host_function *none = NULL;
  if (!atomic_compare_exchange_strong(&xa_function_pages[index], &none, page)) {
    xa_unmap(page, PAGE_BYTES);
  }
  return true;
}

uint32_t xa_functions_add(uint32_t count) {
  uint32_t first = atomic_load(&end);
  do {
    if (count == 0 || count > XA_MAX_FUNCTIONS - first) return 0;
    uint32_t last_page = (first + count - 1) / XA_FUNCTIONS_PER_PAGE;
    for (uint32_t page = first / XA_FUNCTIONS_PER_PAGE; page <= last_page; page++) {
      if (!ensure_page(page)) return 0;
    }
  } while (!atomic_compare_exchange_weak(&end, &first, first + count));
  for (uint32_t id = first; id < first + count; id++) XA_POKE(xa_function_detours[id], true);
  return first;
}

uint32_t xa_functions_end(void) {
  /* Acquire: the pages below it were published first. */
  return atomic_load_explicit(&end, memory_order_acquire);
}

void xa_epoch_advance(void) {
  /* Release: a thread that acquires the new epoch must find the states that it announces. */
  atomic_fetch_add_explicit(&xa_epoch, 1, memory_order_release);
}

/* The function must name the very epoch that announces it, though others may advance it too: a
 * thread that reached that epoch first would never look at its calls again. */
void xa_function_orphan_calls(uint32_t id) {
  uint32_t epoch = XA_PEEK(xa_epoch);
  do {
    XA_POKE(xa_function(id)->untimed_at, epoch + 1);
  } while (!atomic_compare_exchange_weak_explicit(&xa_epoch, &epoch, epoch + 1,
                                                  memory_order_release, memory_order_relaxed));
}

void xa_function_touch(uint32_t id, enum xa_news news) {
  /* Release: the visitor that clears the flag must find the news. */
  atomic_store_explicit(&touched[news][id / XA_FUNCTIONS_PER_PAGE], true, memory_order_release);
}

void xa_functions_visit_touched(enum xa_news news, void (*visit)(uint32_t id, void *context),
                                void *context) {
  uint32_t ids = xa_functions_end();
  for (uint32_t page = 0; page * XA_FUNCTIONS_PER_PAGE < ids; page++) {
    if (!XA_PEEK(touched[news][page])) continue;
    atomic_exchange_explicit(&touched[news][page], false, memory_order_acquire);
    for (uint32_t i = 0; i < XA_FUNCTIONS_PER_PAGE; i++) {
      visit(page * XA_FUNCTIONS_PER_PAGE + i, context);
    }
  }
}
