/* Stands in for the runtime, in a unit test that links a feature alone. */
#include "agent/services.h"

bool xa_runtime_start(void) {
  return false;
}

void xa_runtime_wake_governor(void) {}

bool xa_runtime_with_private_files(void (*work)(void *), void *argument) {
  work(argument);
  return true;
}

bool xa_runtime_poll_delay(void) {
  return false;
}

void xa_runtime_host_creates_thread(void) {}
