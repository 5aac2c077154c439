/* Addresses are resolved here, never connected to. */
#include "exporter/upload/resolve.h"

#include <string.h>

#include "exporter/upload/trouble.h"
#include "tests/support/scratch.h"

static struct xa_settings settings;
static struct xa_destination destination;
static const char *warnings;

static void keep_warning(const char *line, size_t size) {
  warnings = xt_format("%s%.*s", warnings, (int)size, line);
}

static const char *resolve_from(const char *const *environment) {
  xa_destination_free(&destination);
  xa_settings_free(&settings);
  warnings = "";
  xa_log_set_sink(keep_warning);
  cr_assert(xa_settings_load(&settings, (char *const *)environment));
  return xa_resolve_destination(&settings, &destination) ? destination.address.name : "nowhere";
}

#define resolve(...) resolve_from(XT_LIST(__VA_ARGS__))

Test(resolve, precedence) {
  const char *const *all = XT_LIST("PROFILING_URL=a.test:1", "DD_TRACE_AGENT_URL=http://b.test:2",
                                   "DD_AGENT_HOST=c.test", "DD_TRACE_AGENT_PORT=3");
  cr_expect_str_eq(resolve_from(all), "http://a.test:1");
  cr_expect(!destination.direct);
  cr_expect_str_eq(resolve_from(all + 1), "http://b.test:2");
  cr_expect(destination.direct);
  cr_expect_str_eq(resolve_from(all + 2), "http://c.test:3");
  cr_expect_str_eq(resolve_from(all + 3), "http://localhost:3");
  cr_expect(!destination.is_default);
  const char *fallback = resolve_from(all + 4);
  cr_expect(!strcmp(fallback, "http://localhost:8126") ||
            !strcmp(fallback, "unix:///var/run/datadog/apm.socket"));
  cr_expect(destination.is_default);
  cr_expect_str_eq(resolve("PROFILING_BACKEND=pyroscope"), "http://localhost:4040");
}

Test(resolve, hosts_in_every_form) {
  static const char *const cases[][2] = {
      {"::1", "http://[::1]:8126"},
      {"[::1]", "http://[::1]:8126"},
      {"[::1]:9", "http://[::1]:9"},
      {"agent.test:9", "http://agent.test:9"},
      {"https://agent.test", "https://agent.test:8126"},
      {"http://agent.test/", "http://agent.test:8126"},
      {"unix:///run/x", "unix:///run/x"},
      {"/run/x", "unix:///run/x"},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    cr_expect_str_eq(resolve(xt_format("DD_AGENT_HOST=%s", cases[i][0])), cases[i][1]);
  }
}

Test(resolve, a_bad_address_warns_and_falls_through) {
  cr_expect_str_eq(resolve("PROFILING_URL=ftp://u:s3cret@x", "DD_AGENT_HOST=c.test"),
                   "http://c.test:8126");
  xt_expect_contains(warnings, "PROFILING_URL is ignored: it must start with http://");
  cr_expect_null(strstr(warnings, "s3cret"));
}

Test(resolve, a_folder_stops_uploads_unless_an_address_is_named) {
  cr_expect_str_eq(resolve("PROFILING_OUTPUT_DIR=/x"), "nowhere");
  cr_expect_str_eq(resolve("PROFILING_OUTPUT_DIR=/x", "DD_TRACE_AGENT_PORT=3"),
                   "http://localhost:3");
}

Test(resolve, the_key_goes_only_where_agentless_sends_it) {
  cr_expect_str_eq(resolve("DD_PROFILING_AGENTLESS=1", "DD_API_KEY=k"),
                   "https://intake.profile.datadoghq.com");
  cr_expect_str_eq(destination.api_key, "k");
  cr_expect_str_eq(
      resolve("DD_PROFILING_AGENTLESS=1", "DD_API_KEY=k", "DD_SITE=https://app.datadoghq.eu/"),
      "https://intake.profile.datadoghq.eu");
  resolve("DD_API_KEY=k");
  cr_expect(destination.is_default && !destination.api_key);
  resolve("DD_PROFILING_AGENTLESS=1", "DD_API_KEY=k", "PROFILING_URL=htp://x");
  cr_expect(destination.is_default && !destination.api_key);
  resolve("DD_PROFILING_AGENTLESS=1");
  xt_expect_contains(warnings, "DD_API_KEY is not set");
}

Test(resolve, with_no_collector_one_warning_says_what_to_do) {
  resolve_from(NULL);
  struct xa_trouble trouble = {0};
  struct xa_reply refused = {.outcome = XA_OUTCOME_RETRY, .unreachable = true};
  for (int i = 0; i < 3; i++) xa_trouble_report_upload(&trouble, &destination, &refused);
  xt_expect_contains(warnings,
                     "name one with PROFILING_URL, or write files with PROFILING_OUTPUT_DIR");
  cr_expect_eq(xt_count(warnings, "\n"), 1);
}
