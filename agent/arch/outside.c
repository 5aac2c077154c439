#include "agent/arch/outside.h"

#include <errno.h>

#include "agent/arch/arch.h"

struct errand {
  void (*work)(void *);
  void *argument;
};

static void run_keeping_errno(void *argument) {
  const struct errand *errand = argument;
  int saved_errno = errno;
  errand->work(errand->argument);
  errno = saved_errno;
}

void xa_outside(void (*work)(void *), void *argument) {
  xa_arch_call_out(run_keeping_errno, &(struct errand){work, argument});
}
