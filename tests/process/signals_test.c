#include "tests/process/expect.h"

/* The timer still runs during the flush and the exit. */
static void expect_every_call_counted(const char *scenario) {
  struct xt_profiles *profiles = xt_profiles(
      xt_expect_unharmed("signals", .args = XT_LIST(scenario), .env = XT_LIST(PATIENT_UPLOADS)));
  expect_steps(profiles, 20000);
  xt_expect_sum(profiles, 2000, XA_TYPE_CALLS, .function = "tick");
}

Test(signals, a_10_khz_handler_calls_instrumented_code) {
  expect_every_call_counted("on_its_own_stack");
}

Test(signals, also_on_an_alternate_stack) {
  expect_every_call_counted("on_an_alternate_stack");
}
