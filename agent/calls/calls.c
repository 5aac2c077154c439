/* The feature that records calls: it joins the sleds, the recorders and the governor. */
#include "agent/calls/calls.h"

#include <unistd.h>

#include "agent/calls/governor/budget.h"
#include "agent/calls/governor/slots.h"
#include "agent/calls/record/door.h"
#include "agent/calls/record/durations.h"
#include "agent/calls/record/roster.h"
#include "agent/calls/report/cost.h"
#include "agent/calls/report/harvest.h"
#include "agent/calls/report/health.h"
#include "agent/calls/report/ledger.h"
#include "agent/calls/report/samples.h"
#include "agent/services.h"
#include "agent/sleds/loader.h"
#include "agent/xray_api/options.h"
#include "base/clock.h"
#include "base/log.h"
#include "settings/settings.h"

/* The first rate is measured over microseconds. The report applies the threshold exactly. */
#define THRESHOLD_MARGIN 0.75

static _Atomic bool is_on;
static int64_t slow_call_threshold_ns;

/* The exporter's. */
static struct xa_call_report report;
static struct xa_moment window_start;
static int64_t cpu_at_window_start_ns;

static bool has_functions(void) {
  return xa_functions_end() > 1;
}

static void scale_slow_call_threshold(void) {
  double ticks = (double)slow_call_threshold_ns / xa_scale_measure(NULL).ns_per_tick;
  XA_POKE(xa_slow_call_ticks, (uint64_t)XA_MIN(ticks * THRESHOLD_MARGIN, XA_DEFERRED_TICKS_LIMIT));
}

static void begin_window(struct xa_moment start) {
  window_start = start;
  cpu_at_window_start_ns = xa_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static bool start(const struct xa_settings *settings) {
  if (!settings->latency_enabled) return false;
  xa_arch_start();
  xa_scale_start();
  xa_cost_start();
  xa_sleds_configure(settings);
  xa_sleds_refresh(NULL);
  slow_call_threshold_ns = settings->slow_call_threshold_ns;
  scale_slow_call_threshold();
  xa_budget_start(settings->overhead_budget);
  begin_window(xa_scale_measure(NULL).end);
  /* Until there is a governor, timing would know no bounds. */
  xa_sleds_set_profiling(settings->start_delay_ns == 0);
  is_on = true;
  return true;
}

static void declare(struct xa_window *window) {
  report = (struct xa_call_report){.slow_call_threshold_ns = slow_call_threshold_ns};
  if (has_functions()) xa_samples_declare(&report, window);
}

static void collect(struct xa_window *window) {
  if (!report.window) return;
  struct xa_tree *ledger = xa_harvest_window();
  if (!ledger) XA_WARN_ONCE("no memory to collect calls: they wait for a later window, if any");
  report.scale = xa_scale_measure(&window_start);
  int64_t cpu_ns = xa_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_at_window_start_ns;
  int64_t wall_ns = report.scale.end.monotonic_ns - window_start.monotonic_ns;
  begin_window(report.scale.end);

  xa_sleds_lock();
  report.inline_counts_may_be_short = xa_slots_may_have_lost_calls();
  xa_sleds_unlock();
  if (ledger) xa_samples_add(&report, ledger);
  int64_t elapsed_ns = XA_MAX(cpu_ns, wall_ns);
  xa_health_report(window, ledger ? xa_cost_of_ledger_ns(ledger, elapsed_ns) : 0, elapsed_ns);
  xa_ledger_free(ledger);
}

static int64_t tend(int64_t monotonic_ns) {
  int64_t due_ns = xa_budget_tend(monotonic_ns);
  xa_harvest_leftovers();
  xa_sleds_refresh(xa_runtime_with_private_files);
  scale_slow_call_threshold();
  return due_ns;
}

/* A program without sleds pays nothing for its threads. */
static void thread_start(void) {
  if (has_functions() || gettid() == getpid()) {
    xa_roster_enrol();
  } else {
    xa_roster_pass_over();
  }
}

static void labels_changed(void) {
  if (!xa_this_recorder) return;
  xa_this_recorder->needs_replanting = true;
  xa_this_recorder->gate = 0;
  /* At once, so that the time until now keeps the old labels. */
  xa_door_close(xa_door_open((uintptr_t)__builtin_frame_address(0)));
}

/* The threads go on recording through a pause, so that their stacks are whole after it. */
static void set_paused(bool paused) {
  xa_harvest_set_paused(paused);
  if (!paused) xa_sleds_set_profiling(true);
}

static void halt(void) {
  xa_sleds_set_profiling(false);
}

static void before_fork(void) {
  xa_sleds_lock();
  xa_harvest_before_fork();
}

static void after_fork_in_parent(void) {
  xa_harvest_after_fork_in_parent();
  xa_sleds_unlock();
}

static void after_fork_in_child(void) {
  xa_harvest_after_fork_in_child();
  xa_budget_restart_clocks();
  begin_window(xa_scale_measure(NULL).end);
  xa_sleds_unlock();
}

const struct xa_feature xa_calls_feature = {
    .start = start,
    .declare = declare,
    .collect = collect,
    .tend = tend,
    .thread_start = thread_start,
    .thread_end = xa_roster_sign_off,
    .labels_changed = labels_changed,
    .set_paused = set_paused,
    .halt = halt,
    .before_fork = before_fork,
    .after_fork_in_parent = after_fork_in_parent,
    .after_fork_in_child = after_fork_in_child,
};

void xa_calls_register_sleds(const void *begin, const void *end) {
  xa_guard_enter();
  bool is_registered = xa_sleds_register(begin, end);
  xa_guard_leave();
  xa_runtime_start();
  xa_guard_enter();
  if (is_on && is_registered) xa_sleds_refresh(NULL);
  xa_xray_apply_options();
  xa_guard_leave();
}
