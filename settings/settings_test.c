#include "settings/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "settings/table.h"
#include "tests/support/scratch.h"

static struct xa_settings settings;
static const char *warnings;

static void keep_warning(const char *line, size_t size) {
  warnings = xt_format("%s%.*s", warnings, (int)size, line);
}

static void load_from(const char *const *environment) {
  xa_settings_free(&settings);
  warnings = "";
  xa_log_set_sink(keep_warning);
  cr_assert(xa_settings_load(&settings, (char *const *)environment));
}

#define load(...) load_from(XT_LIST(__VA_ARGS__))

static const char *config(const char *text) {
  return xt_format("PROFILING_CONFIG=%s", xt_temp_file("x.ini", text));
}

static const struct xa_setting *effective(const char *name) {
  size_t i = 0;
  while (strcmp(settings.effective[i].name, name) != 0) cr_assert_lt(++i, settings.effective_count);
  return &settings.effective[i];
}

Test(settings, defaults) {
  load_from(NULL);
  cr_expect(settings.enabled && settings.latency_enabled && settings.allocation_enabled);
  cr_expect(!settings.heap_live_enabled && !settings.cpu_enabled && !settings.agentless);
  cr_expect_eq(settings.overhead_budget, 1);
  cr_expect_eq(settings.slow_call_threshold_ns, XA_MILLISECOND);
  cr_expect_eq(settings.allocation_sampling_distance, 524288);
  cr_expect_eq(settings.upload_period_ns, 60 * XA_SECOND);
  cr_expect_eq(settings.upload_timeout_ns, 10 * XA_SECOND);
  cr_expect_eq(settings.memory_limit, 64 << 20);
  cr_expect_eq(settings.backend, XA_BACKEND_XRAY);
  cr_expect_eq(settings.log_level, XA_LOG_WARN);
  cr_expect_str_eq(settings.service, program_invocation_short_name);
  cr_expect(!settings.env && !settings.url && !*settings.tags && !*settings.functions_timed);
  cr_expect_null(effective("PROFILING_ENABLED")->origin);
  cr_expect_str_empty(warnings);
}

Test(settings, values_as_people_type_them) {
  load("PROFILING_CPU_ENABLED= \"Yes\"\r", "PROFILING_BACKEND=PyroScope", "DD_SERVICE='Web Shop'",
       "PROFILING_OVERHEAD_BUDGET=2.5 %", "PROFILING_LOG_LEVEL=WARNING", "DD_ENV=", "HOME=/home/u",
       "DD_PROFILING_EXPERIMENTAL_HEAP_LIVE_ENABLED=1", "PROFILING_CA_FILE=~/ca.pem",
       "PROFILING_OUTPUT_DIR=out");
  cr_expect(settings.cpu_enabled && settings.heap_live_enabled && !settings.env);
  cr_expect_eq(settings.backend, XA_BACKEND_PYROSCOPE);
  cr_expect_str_eq(settings.service, "Web Shop");
  cr_expect_eq(settings.overhead_budget, 2.5);
  cr_expect_str_eq(settings.ca_file, "/home/u/ca.pem");
  cr_expect_str_eq(settings.output_dir, xt_format("%s/out", (char *)xt_keep(getcwd(NULL, 0))));
  cr_expect_str_empty(warnings);
  load("PROFILING_OVERHEAD_BUDGET=OFF");
  cr_expect_eq(settings.overhead_budget, XA_BUDGET_OFF);
}

Test(settings, the_bare_name_beats_the_prefixed_one_which_beats_the_file) {
  const char *file = config("\ndatadog.profiling.upload_period = 3");
  load("PROFILING_UPLOAD_PERIOD=1", "DD_PROFILING_UPLOAD_PERIOD=2", file);
  cr_expect_eq(settings.upload_period_ns, XA_SECOND);
  load("PROFILING_UPLOAD_PERIOD=", "DD_PROFILING_UPLOAD_PERIOD=2", file);
  cr_expect_eq(settings.upload_period_ns, 2 * XA_SECOND);
  cr_expect_str_eq(effective("PROFILING_UPLOAD_PERIOD")->origin, "DD_PROFILING_UPLOAD_PERIOD");
  load(file);
  cr_expect_eq(settings.upload_period_ns, 3 * XA_SECOND);
  xt_expect_contains(effective("PROFILING_UPLOAD_PERIOD")->origin, "/x.ini:2");
}

Test(settings, a_bad_value_warns_once_by_name_and_takes_the_default) {
  for (size_t i = 0; i < XA_OPTION_TOTAL; i++) {
    const struct xa_option *option = &xa_options[i];
    if (option->kind == XA_OPTION_LIST || option->kind == XA_OPTION_TAGS) continue;
    load(xt_format("%s=a\nb", option->name));
    cr_expect_eq(xt_count(warnings, "\n"), 1, "%s", warnings);
    xt_expect_contains(warnings, option->name);
    cr_expect_str_eq(settings.effective[i].value, option->initial ? option->initial : "");
  }
  load("PROFILING_UPLOAD_PERIOD=0", "DD_TRACE_AGENT_PORT=65536", "PROFILING_OVERHEAD_BUDGET=101");
  xt_expect_contains(warnings, "PERIOD: \"0\" is not a duration from 10ms to 1d; using 60\n");
  cr_expect(settings.agent_port == 0 && settings.overhead_budget == 1);
}

Test(settings, only_our_own_unknown_names_warn) {
  load("PROFILING_HEAPLIVE_ENABLE=1", "DD_PROFILING_TIMELINE_ENABLED=1", "DD_TRACE_DEBUG=1",
       config("datadog.trace.enabled=1\n[database]\nversion=3"));
  xt_expect_contains(warnings,
                     "ENABLE is not a setting; did you mean PROFILING_HEAP_LIVE_ENABLED?");
  xt_expect_contains(warnings, "x.ini:3: version is not a setting");
  cr_expect_eq(xt_count(warnings, "\n"), 2, "%s", warnings);
  cr_expect_null(settings.version);
}

Test(settings, the_log_level_covers_the_settings_own_warnings) {
  load("PROFILING_TYPO=1", config("nonsense\ndatadog.profiling.log_level=error"));
  cr_expect_str_empty(warnings);
}

Test(settings, the_live_heap_needs_allocation_profiling) {
  load("PROFILING_HEAP_LIVE_ENABLED=1", "PROFILING_ALLOCATION_ENABLED=0");
  cr_expect(!settings.heap_live_enabled);
  cr_expect_str_eq(effective("PROFILING_HEAP_LIVE_ENABLED")->value, "false");
  xt_expect_contains(warnings, "needs allocation profiling");
}

Test(settings, tags_fill_in_the_service_env_and_version) {
  load("DD_TAGS=service:shop env:dev version:2", "DD_ENV=prod");
  cr_expect_str_eq(xt_format("%s %s %s", settings.service, settings.env, settings.version),
                   "shop prod 2");
  cr_expect_str_eq(effective("DD_SERVICE")->origin, "DD_TAGS");
}

Test(settings, secrets_are_never_shown) {
  load("DD_API_KEY=s3cret", "PROFILING_BEARER_TOKEN=s3cret\nx",
       "PROFILING_URL=https://u:s3cret/@@host", config("datadog.api_key s3cret"));
  cr_expect_str_eq(settings.api_key, "s3cret");
  cr_expect_str_eq(effective("PROFILING_URL")->value, "https://host");
  for (size_t i = 0; i < settings.effective_count; i++) {
    cr_expect_null(strstr(settings.effective[i].value, "s3cret"));
  }
  cr_expect(xt_count(warnings, "\n") == 2 && !strstr(warnings, "s3cret"), "%s", warnings);
}

Test(settings, files_as_people_write_them) {
  for (const char *const *text =
           XT_LIST("datadog.service=a#1\ndatadog.profiling.cpu_enabled=1",
                   "\ufeff; note\r\n[any]\r\n  Datadog.Service = \"a#1\"; "
                   "why\r\n\r\ndatadog.profiling.cpu_enabled\t=\tOn # why\r\n",
                   "[datadog]\rservice: a#1\r[ datadog.profiling ] ; x\rcpu-enabled = yes\r",
                   "service = old\nservice = 'a#1'\n[profiling]\ncpu_enabled=true\nurl = ; none",
                   "export DD_SERVICE=a#1\nexport PROFILING_CPU_ENABLED=1\n");
       *text; text++) {
    load(config(*text));
    cr_expect_str_eq(settings.service, "a#1", "%s", *text);
    cr_expect(settings.cpu_enabled && !settings.url && !*warnings, "%s\n%s", *text, warnings);
  }
  load(config(xt_format("datadog.profiling.functions_timed=%05000d,ns::last", 0)));
  cr_expect_str_eq(settings.functions_timed[1], "ns::last");
}

Test(settings, a_file_that_cannot_be_read_warns_and_never_blocks) {
  for (const char *const *path = XT_LIST("/no/such.ini", "/", "/dev/zero", "/proc/self/cmdline");
       *path; path++) {
    load(xt_format("PROFILING_CONFIG=%s", *path));
    xt_expect_contains(warnings, xt_format("PROFILING_CONFIG: cannot read %s: ", *path));
  }
  const char *fifo = xt_format("%s/fifo", xt_temp_dir());
  cr_assert_eq(mkfifo(fifo, 0600), 0);
  load(xt_format("PROFILING_CONFIG=%s", fifo));
  cr_expect(settings.enabled);
}

Test(settings, running_out_of_memory_leaks_nothing) {
  const char *const *environment =
      XT_LIST("DD_TAGS=env:a,b:c", "PROFILING_OUTPUT_DIR=x", config("version=1"));
  xa_log_set_level(XA_LOG_OFF);
  size_t limit = 0;
  do {
    cr_assert_eq(xa_memory_used(), 0);
    xa_memory_set_limit(limit += 7);
  } while (!xa_settings_load(&settings, (char *const *)environment));
  cr_expect_str_eq(settings.env, "a");
}
