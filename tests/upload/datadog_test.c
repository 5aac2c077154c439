/* Datadog's upload protocol, as its own clients speak it. */
#include <jansson.h>
#include <regex.h>
#include <string.h>

#include "base/version.h"
#include "tests/upload/fixture.h"

#define KEY "0123456789abcdef0123456789abcdef"

static const char *text_in(json_t *event, const char *key) {
  const char *text = json_string_value(json_object_get(event, key));
  cr_assert_not_null(text, "no %s in the event", key);
  return text;
}

static void expect_rfc_3339(const char *text) {
  regex_t pattern;
  regcomp(&pattern, "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}[.][0-9]{9}Z$",
          REG_EXTENDED);
  cr_expect_eq(regexec(&pattern, text, 0, NULL, 0), 0, "%s", text);
  regfree(&pattern);
}

/* Holds the request to the protocol, and returns its tags with a comma at each end. */
static const char *checked_tags(const struct xt_request *request) {
  cr_expect_str_eq(request->method, "POST");
  cr_expect_str_eq(xt_header(request, "DD-EVP-ORIGIN"), "xray-agent");
  cr_expect_str_eq(xt_header(request, "DD-EVP-ORIGIN-VERSION"), XA_VERSION);
  cr_expect(!xt_header(request, "Content-Encoding") && !xt_header(request, "Expect"));
  cr_expect_eq(request->part_count, 2);
  const struct xt_part *part = xt_part(request, "event");
  cr_expect_str_eq(part->filename, "event.json");
  cr_expect_str_eq(part->content_type, "application/json");
  json_t *event = json_loadb(part->data, part->size, JSON_REJECT_DUPLICATES, NULL);
  cr_assert_not_null(event, "%s", part->data);
  cr_expect_str_eq(text_in(event, "version"), "4");
  cr_expect_str_eq(text_in(event, "family"), "native");
  expect_rfc_3339(text_in(event, "start"));
  expect_rfc_3339(text_in(event, "end"));
  cr_expect_str_lt(text_in(event, "start"), text_in(event, "end"));
  const char *attachment =
      json_string_value(json_array_get(json_object_get(event, "attachments"), 0));
  cr_expect_str_eq(xt_part(request, attachment)->filename, attachment);
  cr_expect_arr_eq(xt_part(request, attachment)->data, "\x1f\x8b", 2);
  const char *tags = xt_format(",%s,", text_in(event, "tags_profiler"));
  json_decref(event);
  return tags;
}

Test(datadog, the_event_says_who_sent_the_profile) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(collector->setting, "DD_SERVICE=a,\"b\"\xff", "DD_VERSION=2", "DD_API_KEY=" KEY,
                 "DD_TAGS=host:h team:x team:y version:1 language:cobol",
                 "DD_EXTERNAL_ENV=it-false",
                 "DD_GIT_REPOSITORY_URL=https://me:s3cret@git.test/shop");
  submit_one();
  pump_all();
  const struct xt_request *request = xt_request(collector, 0);
  cr_expect_str_eq(request->path, "/profiling/v1/input");
  cr_expect_str_eq(checked_tags(request),
                   ",service:a_\"b\"?,version:2,language:native,runtime-id:" FIXTURE_RUNTIME_ID
                   ",process_id:77,profile_seq:0,profiler_version:" XA_VERSION
                   ",git.repository_url:https://git.test/shop,host:h,team:x,team:y,");
  cr_expect_str_eq(xt_header(request, "Datadog-External-Env"), "it-false");
  cr_expect_null(xt_header(request, "DD-API-KEY"));
  xt_expect_sum(xt_collected(collector), 1, XA_TYPE_CALLS, .stack = "main;work");
  cr_expect_str_empty(fixture.log);
}

Test(datadog, a_path_in_the_address_is_kept_and_not_doubled) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  for (size_t i = 0; i < 2; i++) {
    start_uploader(xt_format("%s/base/%s", collector->setting, i ? "profiling/v1/input" : ""));
    submit_one();
    pump_all();
    cr_expect_str_eq(xt_request(collector, i)->path, "/base/profiling/v1/input");
  }
}

Test(datadog, agentless_sends_the_key_and_never_logs_it) {
  struct xt_collector *collector = xt_collector(XT_TLS);
  xt_reply_next(collector, .status = 403, .body = "bad key " KEY);
  start_uploader(collector->setting, xt_format("PROFILING_CA_FILE=%s", collector->certificate),
                 "DD_PROFILING_AGENTLESS=1", "DD_API_KEY=" KEY, "PROFILING_LOG_LEVEL=trace");
  submit_one();
  pump_all();
  xt_expect_contains(checked_tags(xt_request(collector, 0)), ",host:");
  cr_expect_str_eq(xt_request(collector, 0)->path, "/api/v2/profile");
  cr_expect_str_eq(xt_header(xt_request(collector, 0), "DD-API-KEY"), KEY);
  xt_expect_contains(fixture.log, "HTTP 403: bad key ****");
  cr_expect_null(strstr(fixture.log, "abcdef"));
}

Test(datadog, gets_only_the_names_of_ddprof) {
  struct xt_collector *collector = xt_collector(XT_UNIX);
  start_uploader(collector->setting, "PROFILING_BACKEND=datadog");
  struct xa_profile *profile = empty_profile();
  add_sample(profile, XA_TYPE_CALLS, 1, "main;timed", NULL);
  add_sample(profile, XA_TYPE_CPU_TIME, 2, "main;spin", XT_LIST("thread name=worker"));
  add_sample(profile, XA_TYPE_ALLOC_SIZE, 4, "main;make", NULL);
  add_sample(profile, XA_TYPE_HEAP_LIVE_SIZE, 8, "main;leak", XT_LIST("age#1"));
  add_sample(profile, XA_TYPE_HEAP_LIVE_SIZE, 16, "main;leak", XT_LIST("age#60"));
  submit(profile);
  pump_all();

  checked_tags(xt_request(collector, 0));
  struct xt_profiles *got = xt_collected(collector);
  const char *types = "";
  for (size_t i = 0; i < got->windows[0]->sample_type_count; i++) {
    types = xt_format("%s %s", types,
                      xa_profile_text(got->windows[0], got->windows[0]->sample_types[i].type));
  }
  cr_expect_str_eq(types,
                   " cpu-samples cpu-time alloc-samples alloc-space inuse-objects inuse-space");
  cr_expect_eq(got->windows[0]->sample_count, 3);
  xt_expect_sum(got, 2, "cpu-time", .stack = "main;spin", .label = "thread_name=worker");
  xt_expect_sum(got, 4, "alloc-space", .stack = "main;make");
  xt_expect_sum(got, 24, "inuse-space", .stack = "main;leak", .no_label = "age");
}
