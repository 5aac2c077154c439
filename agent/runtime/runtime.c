/* The agent's start, and the table of its features. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "agent/calls/calls.h"
#include "agent/copies.h"
#include "agent/cpu/cpu.h"
#include "agent/features.h"
#include "agent/guard.h"
#include "agent/heap/heap.h"
#include "agent/runtime/crew/crew.h"
#include "agent/runtime/crew/environment.h"
#include "agent/runtime/crew/last_thread.h"
#include "agent/runtime/crew/log_relay.h"
#include "agent/runtime/process/exit.h"
#include "agent/runtime/process/fork.h"
#include "agent/services.h"
#include "agent/threads/lifecycle.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/version.h"
#include "settings/settings.h"

static const struct xa_feature *const all_features[] = {
    &xa_calls_feature,
    &xa_heap_feature,
    &xa_cpu_feature,
};
_Static_assert(XA_LENGTH(all_features) <= XA_MAX_FEATURES, "raise XA_MAX_FEATURES");

static struct xa_settings settings;

static bool give_up(const char *cause) {
  xa_log(XA_LOG_WARN, "not profiling: %s", cause);
  return false;
}

static bool start(void) {
  /* Whoever runs a setuid program must not learn what is in it, nor have it write files. */
  if (getauxval(AT_SECURE) || !xa_copies_claim_process()) return false;

  xa_log_relay_start();
  if (!xa_settings_load(&settings, environ ? environ : (char *[]){NULL})) {
    return give_up("out of memory");
  }
  if (!settings.enabled) return false;
  if (!xa_threads_prepare(xa_last_thread_note_end)) return give_up("no thread-specific key left");
  if (!xa_environment_snapshot() || !xa_crew_prepare(&settings, xa_exit_precede_tls_clean_up)) {
    return give_up("out of memory");
  }
  xa_memory_set_limit((size_t)XA_MIN(settings.memory_limit, SIZE_MAX));

  for (size_t i = 0; i < XA_LENGTH(all_features); i++) {
    xa_features_start(all_features[i], &settings);
  }
  xa_threads_start();
  xa_fork_install_handlers();
  xa_exit_install_handlers();
  xa_crew_start();
  xa_log(XA_LOG_INFO, "version " XA_VERSION " is profiling %s", settings.service);
  return true;
}

bool xa_runtime_start(void) {
  static atomic_bool is_tried, is_on;
  if (!atomic_load(&is_tried) && !atomic_exchange(&is_tried, true)) {
    int saved_errno = errno;
    /* Starting reads files. Inside dlopen, a cancellation there would leave the loader locked. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    xa_guard_enter();
    atomic_store(&is_on, start());
    xa_guard_leave();
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
  }
  return atomic_load(&is_on);
}

/* For LD_PRELOAD, where no start object calls us. */
__attribute__((constructor(102))) static void start_when_loaded(void) {
  xa_runtime_start();
}
