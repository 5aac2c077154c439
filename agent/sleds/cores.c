#include "agent/sleds/cores.h"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/arch/arch.h"
#include "base/memory.h"

/* The registration is inherited by forked children. */
static bool has_asked, has_membarrier;

static char *interrupting_page;

static bool membarrier(int command) {
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

bool xa_cores_can_resynchronise(void) {
  if (!xa_arch_clean_code()) return false;
  if (!has_asked) {
    has_asked = true;
    has_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
  }
  /* A seccomp filter may have arrived since. */
  has_membarrier = has_membarrier && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
  if (has_membarrier) return true;
  if (!interrupting_page && xa_arch_interrupt_resynchronises()) {
    interrupting_page = xa_map((size_t)getpagesize());
  }
  return interrupting_page != NULL;
}

/* Taking away a dirty page makes the kernel flush it from every core that runs the process. */
static bool interrupt_cores(void) {
  if (mprotect(interrupting_page, 1, PROT_READ | PROT_WRITE) != 0) return false;
  *(volatile char *)interrupting_page = 1;
  return mprotect(interrupting_page, 1, PROT_NONE) == 0;
}

/* The kernel interrupts each core that runs one of our threads, and promises a serialising
 * instruction (on ARM, the return from the exception) before any of them runs the process again. */
bool xa_cores_resynchronise(void) {
  if (!xa_arch_clean_code()) return false;
  if (has_membarrier) has_membarrier = membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
  return has_membarrier || (xa_cores_can_resynchronise() && interrupt_cores());
}
