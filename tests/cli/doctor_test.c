/* Each run names a folder or a collector of its own, so that none probes the default address. */
#include "tests/cli/cli.h"

static void expect_diagnosis(struct xt_run *run, const char *verdict, const char *finding,
                             const char *cure) {
  json_t *checks = at(json_of(run), "checks");
  for (size_t i = 0; i < json_array_size(checks); i++) {
    json_t *check = json_array_get(checks, i);
    if (!strstr(text_at(check, "finding"), finding)) continue;
    cr_expect_str_eq(text_at(check, "verdict"), verdict);
    if (cure) xt_expect_contains(text_at(check, "cure"), cure);
    cr_expect_eq(run->status, strstr(run->out, "\"problem\"") != NULL);
    return;
  }
  cr_expect_fail("no \"%s\": %s", finding, xt_describe(run));
}

static struct xt_run *examine(const char *program) {
  return cli("doctor", "--json", xt_path(program));
}

#define examine_with(...) \
  xt_try(XRAY_AGENT, .args = XT_LIST("doctor", "--json"), .env = XT_LIST(__VA_ARGS__))

Test(doctor, a_sound_program_gets_a_clean_bill) {
  for (const char *const *name = XT_LIST("patient", "archived"); *name; name++) {
    struct xt_run *run = xt_succeeded(cli("doctor", xt_path(*name)));
    xt_expect_contains(run->out, "ok       sleds      In 4 of 4 functions.");
    cr_expect(!strstr(run->out, "warning") && !strstr(run->out, "problem"), "%s", run->out);
  }
}

Test(doctor, names_what_is_wrong_with_a_build) {
  expect_diagnosis(examine("no_sleds"), "problem", "None, so it gives no calls",
                   "-fxray-instrument");
  expect_diagnosis(examine("no_sleds"), "warning", "no files, lines", "-g");
  expect_diagnosis(examine("high_threshold"), "warning", "Only 1 of 4", "threshold=1");
  expect_diagnosis(examine("unlinked"), "warning", "Not linked", "-lxray_agent");
  expect_diagnosis(examine("stock_runtime"), "warning", "Clang's own XRay runtime", "link line");
  expect_diagnosis(examine("fully_static"), "problem", "fully static", "-static");
}

Test(doctor, sees_stripping_and_then_the_debug_file) {
  const char *script = xt_format(
      "objcopy --only-keep-debug %s app.debug; strip -o bare %s;"
      "objcopy --add-gnu-debuglink=app.debug bare linked",
      xt_path("patient"), xt_path("patient"));
  const char *folder = xt_run("sh", .args = XT_LIST("-ec", script))->directory;
  expect_diagnosis(examine(xt_format("%s/bare", folder)), "warning", "Stripped", "--strip-debug");
  expect_diagnosis(examine(xt_format("%s/linked", folder)), "ok", "separate debug file", NULL);
}

Test(doctor, names_a_file_that_is_no_program) {
  const char *script = xt_temp_file("start.sh", xt_format("#!/bin/sh\n#%100s\n", ""));
  expect_diagnosis(cli("doctor", "--json", script), "problem", "start.sh", "script");
  expect_diagnosis(cli("doctor", "--json", "/no/such"), "problem", "No such file", NULL);
}

Test(doctor, names_bad_settings_even_with_the_log_off) {
  expect_diagnosis(examine_with("PROFILING_UPLOAD_PERIOD=soon", "PROFILING_LOG_LEVEL=off"),
                   "problem", "PROFILING_UPLOAD_PERIOD", "--settings");
  expect_diagnosis(examine_with("PROFILING_HEAP_LIVE=1"), "problem", "PROFILING_HEAP_LIVE", NULL);
  expect_diagnosis(examine_with("PROFILING_ENABLED=no"), "problem", "turned off", "Unset");
  expect_diagnosis(examine_with("PROFILING_FUNCTIONS_IGNORED=*"), "problem", "ignored", "Narrow");
  expect_diagnosis(examine_with("PROFILING_SLOW_CALL_THRESHOLD=5"), "warning", "under 5.00 s",
                   NULL);
  expect_diagnosis(examine_with(xt_format("PROFILING_OUTPUT_DIR=%s/a", xt_temp_file("file", ""))),
                   "problem", "Not a directory", "PROFILING_OUTPUT_DIR");
}

Test(doctor, shows_effective_settings_but_no_secret) {
  struct xt_run *run = examine_with("DD_PROFILING_CPU_ENABLED=on", "DD_API_KEY=hush-hush");
  json_t *cpu = element(at(json_of(run), "settings"), "name", "PROFILING_CPU_ENABLED");
  cr_expect_str_eq(text_at(cpu, "origin"), "DD_PROFILING_CPU_ENABLED");
  cr_expect_null(strstr(run->out, "hush-hush"));
}

Test(doctor, tells_how_the_collector_fails) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .status = 400);
  expect_diagnosis(examine_with(collector->setting), "ok", "answers", NULL);
  xt_reply_next(collector, .status = 403);
  expect_diagnosis(examine_with(collector->setting), "problem", "refuses", "DD_API_KEY");
  xt_reply_next(collector, .status = 404);
  expect_diagnosis(examine_with(collector->setting), "problem", "refuses", "PROFILING_BACKEND");
  xt_reply_next(collector, .hang = true);
  expect_diagnosis(examine_with(collector->setting, "PROFILING_UPLOAD_TIMEOUT=200ms"), "problem",
                   "does not answer", "network");
  expect_diagnosis(examine_with(xt_collector_refusing(XT_TCP)->setting), "problem",
                   "does not answer", "xray-agent serve");
}
