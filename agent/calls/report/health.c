#include "agent/calls/report/health.h"

#include <inttypes.h>

#include "agent/calls/record/recorder.h"
#include "agent/sleds/loader.h"
#include "exporter/profile/names.h"

#define MORE_MEMORY "raise PROFILING_MEMORY_LIMIT, or shorten PROFILING_UPLOAD_PERIOD"

static void report_states(struct xa_window *window) {
  unsigned counts[XA_COUNTED + 1] = {0};
  xa_sleds_lock();
  for (uint32_t id = 1, end = xa_functions_end(); id < end; id++) {
    const struct xa_host_function *function = xa_function(id);
    enum xa_state state = xa_function_state(function);
    counts[state] += state != XA_OFF || (function->object && function->sled_count > 0);
  }
  xa_sleds_unlock();
  xa_window_note(window, XA_KEY_FUNCTIONS_TIMED, "%u", counts[XA_TIMED]);
  xa_window_note(window, XA_KEY_FUNCTIONS_COUNTED, "%u", counts[XA_COUNTED]);
  xa_window_note(window, XA_KEY_FUNCTIONS_OFF, "%u", counts[XA_OFF]);
}

static void report_losses(struct xa_window *window) {
  struct xa_call_losses *losses = &xa_call_losses;
  xa_window_loss(window, "deep_call_stacks", XA_TAKE(losses->deep_stacks),
                 "calls nested over 1,023 deep are counted, but have no stack or latency");
  xa_window_loss(window, "call_stacks", XA_TAKE(losses->stacks),
                 "those calls are counted, and their time is their callers'; " MORE_MEMORY);
  xa_window_loss(window, "latencies", XA_TAKE(losses->latencies), MORE_MEMORY);
  xa_window_loss(window, "slow_calls", XA_TAKE(losses->slow_calls), MORE_MEMORY);
  xa_window_loss(window, "calls", XA_TAKE(losses->calls), MORE_MEMORY);
  xa_window_loss(window, "call_threads", XA_TAKE(losses->threads),
                 "their calls are counted, but not timed; " MORE_MEMORY);
  xa_window_loss(window, "functions", XA_TAKE(xa_unpatchable_functions),
                 "their sleds are out of reach, or hold a debugger's or another runtime's bytes");
  /* Not a loss to warn of: every exception leaves some. */
  xa_window_note(window, "abandoned_calls", "%" PRIu64, XA_TAKE(losses->abandoned));
}

void xa_health_report(struct xa_window *window, double cost_ns, int64_t elapsed_ns) {
  /* In whole numbers, as the host's locale may write a comma for the point. */
  int hundredths = (int)XA_MIN(10000 * cost_ns / (double)XA_MAX(elapsed_ns, 1) + 0.5, 10000);
  xa_window_note(window, XA_KEY_OVERHEAD, "%d.%02d", hundredths / 100, hundredths % 100);
  report_states(window);
  report_losses(window);
}
