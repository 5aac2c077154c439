#include "tests/process/expect.h"

static void expect_uploads_during(const char *scenario, enum xt_transport transport) {
  struct xt_collector *collector = xt_collector(transport);
  struct xt_collector *proxy = xt_collector(XT_TCP);
  const char *trust =
      transport == XT_TLS ? xt_format("PROFILING_CA_FILE=%s", collector->certificate) : NULL;
  xt_expect_unharmed("environment", .args = XT_LIST(scenario),
                     .env = XT_LIST(collector->setting, xt_format("http_proxy=%s", proxy->url),
                                    PATIENT_UPLOADS, trust));
  expect_steps(xt_collected(collector), 10);
  cr_expect_eq(xt_request_count(proxy), 0, "a local collector is reached directly");
}

Test(environment, the_host_loops_on_setenv_and_clearenv) {
  expect_uploads_during("change_it_during_uploads", XT_TCP);
}

Test(environment, the_agent_never_reads_the_live_variables) {
  expect_uploads_during("spoil_it_during_uploads", XT_TCP);
  if (!xt_emulated()) expect_uploads_during("spoil_it_during_uploads", XT_TLS);
}
