/* The runtime depends on the features, so they cannot depend on it. Its definitions replace these,
 * which serve a program that links a feature alone, as a unit test does. */
#include "agent/runtime/services.h"

#define REPLACEABLE __attribute__((weak))

REPLACEABLE bool xa_runtime_start(void) {
  return false;
}

REPLACEABLE void xa_runtime_wake_governor(void) {}

REPLACEABLE bool xa_runtime_with_private_files(void (*work)(void *), void *argument) {
  work(argument);
  return true;
}

REPLACEABLE bool xa_runtime_poll_delay(void) {
  return false;
}

REPLACEABLE void xa_runtime_host_creates_thread(void) {}
