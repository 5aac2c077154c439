/* Pyroscope's Push API, held to the server's checks at their default limits. */
#include <string.h>

#include "base/buffer.h"
#include "exporter/pprof/gzip.h"
#include "tests/upload/fixture.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

struct bytes {
  const char *data;
  size_t size;
};

struct series {
  const char *labels; /* ",name=value,name=value," */
  size_t label_count;
  struct xt_profiles *profile;
};

/* Cuts the next field from a message, if it has this number. */
static bool take(struct bytes *message, int number, struct bytes *field) {
  const unsigned char *next = (const unsigned char *)message->data;
  if (!message->size || *next++ != (number << 3 | 2)) return false;
  *field = (struct bytes){0};
  for (int shift = 0, more = 1; more; shift += 7) {
    more = *next & 0x80;
    field->size |= (size_t)(*next++ & 0x7f) << shift;
  }
  field->data = (const char *)next;
  size_t used = (size_t)(field->data - message->data) + field->size;
  cr_assert_leq(used, message->size);
  *message = (struct bytes){message->data + used, message->size - used};
  return true;
}

static void check_name(const char *name) {
  cr_assert(*name && !name[strspn(name, NAME_LETTERS)] && (*name < '0' || *name > '9'), "%s", name);
}

static void read_labels(struct bytes *message, struct series *series) {
  for (struct bytes pair; take(message, 1, &pair); series->label_count++) {
    struct bytes name = {0};
    struct bytes value = {0};
    cr_assert(take(&pair, 1, &name) && take(&pair, 2, &value) && !pair.size);
    cr_expect(name.size <= 1024 && value.size <= 2048);
    const char *key = xt_format("%.*s", (int)name.size, name.data);
    check_name(key);
    cr_expect_null(strstr(series->labels, xt_format(",%s=", key)), "%s repeats", key);
    series->labels = xt_format("%s%s=%.*s,", series->labels, key, (int)value.size, value.data);
  }
  xt_expect_contains(series->labels, ",__delta__=false,");
  xt_expect_contains(series->labels, ",service_name=");
}

static void check_profile(const struct xa_profile *profile, size_t series_labels) {
  cr_expect(profile->sample_type_count && profile->period_type.type && profile->time_ns);
  cr_expect_leq(profile->sample_count, 16000);
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    check_name(xa_profile_text(profile, profile->sample_types[i].type));
  }
  for (size_t i = 0; i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    cr_assert(sample.location_count <= 1000 && series_labels + sample.label_count <= 30);
    for (size_t label = 0; label < sample.label_count; label++) {
      check_name(xa_profile_text(profile, sample.labels[label].key));
    }
  }
}

static struct series checked_series(const struct xt_request *request) {
  cr_expect_str_eq(request->path, "/push.v1.PusherService/Push");
  cr_expect_str_eq(xt_header(request, "Content-Type"), "application/proto");
  struct series series = {.labels = ",", .profile = xt_alloc(sizeof *series.profile)};
  struct bytes body = {request->body, request->body_size};
  struct bytes message = {0};
  struct bytes sample = {0};
  struct bytes pprof = {0};
  cr_assert(take(&body, 1, &message) && !body.size);
  read_labels(&message, &series);
  cr_assert(take(&message, 2, &sample) && take(&sample, 1, &pprof) && !message.size);

  struct xa_buffer plain = {0};
  size_t burst = (2 << 20) - strlen(series.labels);
  cr_expect_eq(xa_gunzip(pprof.data, pprof.size, burst, &plain), XA_GUNZIP_DONE);
  xa_buffer_free(&plain);
  xt_profiles_add(series.profile, pprof.data, pprof.size);
  check_profile(series.profile->windows[0], series.label_count);
  return series;
}

static struct xt_collector *start(const char *const *more_settings) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader_with(xt_join(
      XT_LIST(collector->setting, "PROFILING_BACKEND=pyroscope", "PROFILING_UPLOAD_PERIOD=10ms"),
      more_settings));
  return collector;
}

static struct series push_one_series(struct xt_collector *collector, struct xa_profile *profile) {
  submit(profile);
  pump_all();
  cr_assert_eq(xt_request_count(collector), 1);
  return checked_series(xt_request(collector, 0));
}

Test(pyroscope, series_travel_apart_and_a_retry_repeats_none) {
  struct xt_collector *collector = start(XT_LIST("DD_SERVICE=shop", "DD_TAGS=host:h"));
  xt_reply_next(collector, .status = 200);
  xt_reply_next(collector, .status = 429);
  struct xa_profile *profile = empty_profile();
  add_sample(profile, XA_TYPE_WALL_TIME, 1, "main;wait", XT_LIST("thread name=a", "http.route=/x"));
  add_sample(profile, XA_TYPE_WALL_TIME, 2, "main;wait", XT_LIST("thread name=b", "http.route=/x"));
  add_sample(profile, XA_TYPE_SLOW_CALLS, 4, "main;wait", NULL);
  add_sample(profile, XA_TYPE_CPU_TIME, 8, "main;spin", XT_LIST("local root span id#255"));
  add_sample(profile, XA_TYPE_HEAP_LIVE_SIZE, 16, "main;leak", XT_LIST("age#60"));
  submit(profile);
  pump_all();

  cr_assert_eq(xt_request_count(collector), 4);
  struct series wall = checked_series(xt_request(collector, 0));
  struct series cpu = checked_series(xt_request(collector, 2));
  struct series memory = checked_series(xt_request(collector, 3));
  xt_expect_contains(wall.labels, ",__name__=wall,__delta__=false,service_name=shop,");
  cr_expect(!strstr(wall.labels, "profile_seq") && !strstr(wall.labels, "runtime"));
  xt_expect_contains(cpu.labels, ",__name__=process_cpu,");
  xt_expect_contains(memory.labels, ",__name__=memory,");
  cr_expect_eq(wall.profile->windows[0]->sample_count, 1);
  xt_expect_sum(wall.profile, 3, "wall", .stack = "main;wait", .label = "http_route=/x");
  xt_expect_sum(cpu.profile, 8, "cpu", .label = "span_id=00000000000000ff");
  xt_expect_sum(memory.profile, 16, "inuse_space", .stack = "main;leak");
}

Test(pyroscope, tenant_and_credentials) {
  const struct {
    const char *setting, *header, *value;
  } cases[] = {
      {"PROFILING_TENANT=team-a", "X-Scope-OrgID", "team-a"},
      {"PROFILING_BEARER_TOKEN=t0ken", "Authorization", "Bearer t0ken"},
      {"PROFILING_BASIC_AUTH=me:p@ss", "Authorization", "Basic bWU6cEBzcw=="},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    struct xt_collector *collector = start(XT_LIST(cases[i].setting));
    submit_one();
    pump_all();
    cr_expect_str_eq(xt_header(xt_request(collector, 0), cases[i].header), cases[i].value);
  }
  struct xt_collector *collector = xt_collector(XT_TCP);
  start_uploader(xt_format("PROFILING_URL=http://me:p%%40ss@127.0.0.1:%d", collector->port));
  submit_one();
  pump_all();
  cr_expect_str_eq(xt_header(xt_request(collector, 0), "Authorization"), "Basic bWU6cEBzcw==");
}

Test(pyroscope, awkward_tags_and_labels_are_mended) {
  const char *tags = xt_format("DD_TAGS=a.b:1,a-b:2,9x:3,__name__:evil,bare,long:%03000d", 0);
  for (int i = 0; i < 40; i++) tags = xt_format("%s,tag%d:x", tags, i);
  struct xt_collector *collector = start(XT_LIST(tags));
  struct xa_profile *profile = empty_profile();
  add_sample(profile, XA_TYPE_CALLS, 1, "main",
             XT_LIST("a b=1", "a.b=2", "c=1", "d=1", "e=1", "f=1", "g=1", "h=1", "i=1", "j=1",
                     "k=1", "l=1"));
  xt_expect_contains(push_one_series(collector, profile).labels, ",a_b=1,_x=3,long=000");
  xt_expect_contains(fixture.log, "later tags are left out");
}

Test(pyroscope, too_many_stacks_fold_and_every_function_keeps_its_total) {
  struct xt_collector *collector = start(NULL);
  struct xa_profile *profile = empty_profile();
  for (int i = 0; i < 20000; i++) {
    add_sample(profile, XA_TYPE_ALLOC_SIZE, 1, xt_format("a%d;b%d;leaf%d", i / 100, i % 100, i % 2),
               NULL);
  }
  add_sample(profile, XA_TYPE_HEAP_LIVE_SAMPLES, 1, "main;only_leak", NULL);
  struct xt_profiles *got = push_one_series(collector, profile).profile;
  xt_expect_sum(got, 10000, "alloc_space", .function = "leaf0");
  xt_expect_sum(got, 10000, "alloc_space", .function = "leaf1");
  xt_expect_sum(got, 1, "inuse_objects", .stack = "main;only_leak");
  xt_expect_between(got, 4000, 9000, "alloc_space", .under = "[folded]");
  cr_expect_eq(xt_comment_sum(got, "folded_samples"),
               xt_sum(got, "alloc_space", .under = "[folded]"));
}

Test(pyroscope, too_many_bytes_fold_the_smallest_stacks) {
  struct xt_collector *collector = start(NULL);
  struct xa_profile *profile = empty_profile();
  for (int i = 1; i <= 3000; i++)
    add_sample(profile, XA_TYPE_CALLS, i, xt_format("main;%01000d", i), NULL);
  struct xt_profiles *got = push_one_series(collector, profile).profile;
  xt_expect_sum(got, 3000 * 3001 / 2, "calls");
  xt_expect_sum(got, 3000, "calls", .stack = xt_format("main;%01000d", 3000));
  xt_expect_at_least(got, 1, "calls", .stack = "[folded]");
}

Test(pyroscope, a_deep_stack_keeps_its_leaf) {
  struct xt_collector *collector = start(NULL);
  struct xa_profile *profile = empty_profile();
  const char *stack = "leaf";
  for (int i = 0; i < 1500; i++) stack = xt_format("r;%s", stack);
  add_sample(profile, XA_TYPE_CALLS, 1, stack, NULL);
  xt_expect_sum(push_one_series(collector, profile).profile, 1, "calls", .function = "leaf",
                .under = "[truncated]");
}
