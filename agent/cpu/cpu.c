#include "agent/cpu/cpu.h"

#include <inttypes.h>
#include <unistd.h>

#include "agent/cpu/meter.h"
#include "agent/cpu/signals.h"
#include "agent/cpu/tally.h"
#include "agent/cpu/timers.h"
#include "agent/threads/lifecycle.h"
#include "base/log.h"
#include "settings/settings.h"

static struct xa_cpu_meter process_meter;
static _Atomic int64_t unreported_ns;
static atomic_bool paused;

static void warn_of_signal_in_use(void) {
  XA_WARN_ONCE("CPU time is not sampled, because the program handles or ignores SIGURG itself");
}

static void thread_start(void) {
  xa_cpu_timers_add_thread(xa_cpu_signal_is_blocked());
}

static bool start(const struct xa_settings *settings) {
  if (!settings->cpu_enabled) return false;
  if (!xa_cpu_tally_start()) {
    xa_log(XA_LOG_WARN, "CPU time is not sampled: no memory (see PROFILING_MEMORY_LIMIT)");
    return false;
  }
  xa_cpu_timers_start();
  if (!xa_cpu_signal_borrow()) {
    warn_of_signal_in_use();
    return false;
  }
  xa_cpu_meter_start(&process_meter, CLOCK_PROCESS_CPUTIME_ID);
  return true;
}

static int64_t tend(int64_t monotonic_ns) {
  (void)monotonic_ns;
  if (!xa_cpu_signal_is_ours()) warn_of_signal_in_use();
  return XA_NEVER;
}

static void read_process_meter(void) {
  int64_t ns = xa_cpu_meter_take(&process_meter);
  if (!paused) unreported_ns += ns;
}

/* The exporter's thread is replaced after a fork, and whenever the host needs to be alone. */
static int64_t take_exporter_time(void) {
  static pid_t exporter;
  static struct xa_cpu_meter meter;
  if (!xa_threads_is_agent()) return 0;
  if (exporter != gettid()) {
    exporter = gettid();
    meter = (struct xa_cpu_meter){.clock = CLOCK_THREAD_CPUTIME_ID};
  }
  return xa_cpu_meter_take(&meter);
}

static void collect(struct xa_window *window) {
  if (!xa_cpu_signal_is_ours()) warn_of_signal_in_use();
  read_process_meter(); /* First, so that the threads have covered all that it holds of theirs. */
  xa_cpu_timers_settle();
  xa_cpu_tally_report(window, atomic_exchange(&unreported_ns, 0), take_exporter_time());
  xa_window_note(window, "cpu_sampling_period_ns", "%" PRId64, XA_CPU_PERIOD_NS);
  xa_window_loss(window, "cpu_timers", xa_cpu_timers_take_losses(),
                 "these threads' CPU time has no stacks; raise `ulimit -i` or "
                 "PROFILING_MEMORY_LIMIT, and allow timer_create");
}

static void set_paused(bool pause) {
  read_process_meter();
  paused = pause;
  xa_cpu_timers_set_paused(pause);
}

static void after_fork_in_child(void) {
  bool had_timer = xa_cpu_timers_after_fork_in_child();
  xa_cpu_tally_after_fork_in_child();
  xa_cpu_meter_start(&process_meter, CLOCK_PROCESS_CPUTIME_ID);
  unreported_ns = 0;
  if (had_timer) thread_start();
}

const struct xa_feature xa_cpu_feature = {
    .start = start,
    .declare = xa_cpu_tally_declare,
    .collect = collect,
    .tend = tend,
    .thread_start = thread_start,
    .thread_end = xa_cpu_timers_remove_thread,
    .set_paused = set_paused,
    .after_fork_in_child = after_fork_in_child,
};
