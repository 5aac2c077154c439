#include "agent/xray_api/stock.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/guard.h"
#include "agent/sleds/loader.h"
#include "base/log.h"

/* Its symbols are hidden, or stripped, but the names of its options stay. Ours is writable so that
 * the search does not find it, where the agent is part of the executable. */
static volatile char stock_option[] = "xray_logfile_base";

static bool executable_has_stock_option(void) {
  const struct xa_module *module = xa_module_executable();
  for (size_t i = 0; module && i < module->segment_count; i++) {
    const ElfW(Phdr) *segment = &module->segments[i];
    if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R) continue;
    if (memmem((const void *)(module->bias + segment->p_vaddr), segment->p_filesz,
               (const void *)stock_option, sizeof stock_option)) {
      return true;
    }
  }
  return false;
}

bool xa_xray_stock_is_linked(void) {
  static _Atomic enum { UNKNOWN, ABSENT, LINKED } answer;
  if (answer == UNKNOWN) answer = executable_has_stock_option() ? LINKED : ABSENT;
  return answer == LINKED;
}

static bool overlaps(const struct xa_module *module, uintptr_t start, size_t size) {
  return start < module->end && start + size > module->start;
}

static void give_way(struct xa_object *object) {
  int saved_errno = errno;
  xa_guard_enter();
  xa_sleds_lock();
  /* The object may be that of a library which has gone. */
  xa_sleds_commit();
  uint32_t lost = xa_sleds_give_way(object);
  xa_sleds_unlock();
  if (lost > 0 && xa_sleds_are_configured()) {
    XA_ADD(xa_unpatchable_functions, lost);
    XA_WARN_ONCE(
        "the program has woken Clang's own XRay runtime, so the calls of %s are no longer "
        "profiled: link without -fxray-instrument, and xray-agent serves the XRay API too",
        object->module->path);
  }
  xa_guard_leave();
  errno = saved_errno;
}

/* Straight to the kernel: allocators and signal handlers call this, and dlsym would allocate. */
XA_EXPORT int mprotect(void *start, size_t size, int protection) {
  if ((protection & PROT_WRITE) && (protection & PROT_EXEC) && !xa_sleds_lock_is_mine()) {
    for (struct xa_object *object = xa_sleds_objects(); object; object = object->next) {
      if (overlaps(object->module, (uintptr_t)start, size) && xa_xray_stock_is_linked()) {
        give_way(object);
      }
    }
  }
  return (int)syscall(SYS_mprotect, start, size, protection);
}
