/* The JSON behind the page. */
#include <string.h>

#include "tests/web/support/shop.h"

static json_t *member(json_t *object, const char *key) {
  json_t *value = json_object_get(object, key);
  cr_assert(value, "no member %s", key);
  return value;
}

static int64_t number(json_t *object, const char *key) {
  return json_integer_value(member(object, key));
}

static json_t *ask(const struct xt_sidecar *server, const char *view) {
  return xt_get_json(server, xt_format("/api/views/%s", view));
}

static json_t *report(const struct xt_sidecar *server, const char *const *arguments) {
  struct xt_run *run =
      xt_run("cli/xray-agent", .args = xt_join(arguments, XT_LIST("--json", server->url)));
  return xt_keep(json_loads(run->out, 0, NULL));
}

static void expect_equal_lists(json_t *page, json_t *command) {
  cr_assert_gt(json_array_size(page), 0);
  cr_expect(json_equal(page, command), "the page has\n%s\nand the command\n%s", json_dumps(page, 0),
            json_dumps(command, 0));
}

Test(routes, agree_with_the_command_line) {
  struct xt_sidecar *server = xt_serve_shop(2);
  const struct {
    const char *view, *list;
    const char *const *command;
  } pairs[] = {
      {"overview", "findings", XT_LIST("summary")},
      {"functions", "functions", XT_LIST("top")},
      {"functions?type=calls", "functions", XT_LIST("top", "--type", "calls")},
      {"functions?label=endpoint%3D/cart", "functions", XT_LIST("top", "-l", "endpoint=/cart")},
      {"functions?from=1790000090&to=1790000600", "functions",
       XT_LIST("top", "--since", "@1790000090", "--until", "@1790000600")},
      {"functions?type=heap-live-size&pid=100", "functions",
       XT_LIST("top", "--type", "heap-live-size", "--process", "100")},
      {"slow", "functions", XT_LIST("slow")},
      {"leaks", "heaps", XT_LIST("leaks")},
  };
  for (size_t i = 0; i < XA_LENGTH(pairs); i++) {
    expect_equal_lists(member(member(ask(server, pairs[i].view), "view"), pairs[i].list),
                       member(report(server, pairs[i].command), pairs[i].list));
  }
  json_t *latency = member(member(ask(server, "function?function=handle"), "view"), "latency");
  json_t *listed = member(report(server, XT_LIST("latency", "--function", "handle")), "functions");
  expect_equal_lists(member(latency, "buckets"), member(json_array_get(listed, 0), "buckets"));
  xt_stop_sidecar(server);
}

static int64_t root_total(json_t *answer) {
  return json_integer_value(json_array_get(member(member(answer, "view"), "total"), 0));
}

Test(routes, the_live_heap_is_one_snapshot) {
  struct xt_sidecar *server = xt_serve_shop(2);
  xt_upload_ok(server, .window = 99, .types = XT_LIST("cpu-time"));
  cr_expect_eq(root_total(ask(server, "tree?type=heap-live-size")), (64 + 8) << 20);
  cr_expect_eq(number(member(ask(server, "functions?type=heap-live-size"), "view"), "total"),
               (64 + 8) << 20);
  cr_expect_eq(root_total(ask(server, "tree?type=heap-live-size&to=1790000180&limit=9")),
               (64 + 3) << 20);
  xt_stop_sidecar(server);
}

Test(routes, say_what_a_limit_left_out) {
  struct xt_sidecar *server = xt_serve_shop(1);
  json_t *answer = ask(server, "tree?limit=3");
  cr_expect_eq(number(answer, "read"), 3);
  cr_expect_eq(number(answer, "left_out"), 5);
  cr_expect_eq(number(answer, "profiled_ns"), 3 * XT_MINUTE);
  cr_expect_eq(root_total(answer), 36 * XA_SECOND);
  cr_expect_eq(number(ask(server, "tree"), "left_out"), 0);
  xt_stop_sidecar(server);
}

/* With 12 MiB in a field that pprof does not define, which costs nothing to decode. */
static struct xt_bytes padded_profile(int window) {
  static const char field_20_of_12_mib[] = "\xa2\x01\x80\x80\x80\x06";
  struct xt_bytes profile = xt_pprof(.window = window, .packing = XT_PLAIN);
  size_t head = sizeof field_20_of_12_mib - 1;
  size_t size = profile.size + head + (12 << 20);
  char *padded = xt_alloc(size);
  memcpy(mempcpy(padded, profile.data, profile.size), field_20_of_12_mib, head);
  return (struct xt_bytes){padded, size};
}

Test(routes, read_only_the_newest_of_large_profiles_unless_asked) {
  struct xt_sidecar *server = xt_serve();
  for (int window = 0; window < 4; window++) {
    xt_accepted(xt_post(server, XT_FORM_TYPE,
                        xt_form(XT_PARTS({"event", xt_event(.window = window)},
                                         {"profile.pprof", padded_profile(window)}))));
  }
  cr_expect_eq(number(ask(server, "slow"), "left_out"), 1);
  cr_expect_eq(number(ask(server, "slow?limit=4"), "left_out"), 0);
  xt_stop_sidecar(server);
}

Test(routes, the_timeline_has_rates_levels_and_gaps) {
  struct xt_sidecar *server = xt_serve();
  const char *const *types = XT_LIST("calls", "heap-live-size");
  xt_upload_ok(server, .process = "a", .window = 0, .value = 600, .types = types);
  xt_upload_ok(server, .process = "a", .window = 1, .value = 1800, .types = types);
  xt_upload_ok(server, .process = "b", .window = 4, .value = 60, .types = types);
  xt_upload_ok(server, .process = "c", .window = 4, .value = 120, .types = types);
  /* Steps of two minutes. */
  json_t *tracks =
      member(xt_get_json(server, "/api/timeline?from=1790000000&to=1790014400"), "tracks");
  const double expected[][2] = {{20, 3}, {1200, 180}};
  for (size_t i = 0; i < XA_LENGTH(expected); i++) {
    json_t *values = member(json_array_get(tracks, i), "values");
    cr_expect_float_eq(json_number_value(json_array_get(values, 0)), expected[i][0], 1e-6);
    cr_expect(json_is_null(json_array_get(values, 1)));
    cr_expect_float_eq(json_number_value(json_array_get(values, 2)), expected[i][1], 1e-6);
  }
  xt_stop_sidecar(server);
}

Test(routes, name_what_is_wrong_with_a_request) {
  struct xt_sidecar *server = xt_serve_shop(1);
  xt_expect_answer(xt_get(server, "/api/views/pie"), 404, "no view called 'pie'");
  xt_expect_answer(xt_get(server, "/api/views/function"), 400, "needs a function");
  xt_expect_answer(xt_get(server, "/api/views/function?function=%FF"), 400, "UTF-8");
  xt_expect_answer(xt_get(server, "/api/views/tree?label=cart"), 400, "KEY=VALUE");
  xt_expect_answer(xt_get(server, "/api/views/tree?from=noon"), 400, "from must be");
  xt_expect_answer(xt_get(server, "/api/timeline?from=5"), 400, "a later to");
  xt_expect_answer(xt_get(server, "/page/../web.c"), 404, "nothing at");
  xt_stop_sidecar(server);
}

Test(routes, every_view_answers_when_nothing_matches) {
  struct xt_sidecar *server = xt_serve_shop(1);
  const char *views[] = {"overview", "tree", "functions", "function", "slow", "leaks"};
  for (size_t i = 0; i < XA_LENGTH(views); i++) {
    cr_expect_eq(number(ask(server, xt_format("%s?function=f&service=no", views[i])), "read"), 0);
    cr_expect_eq(number(ask(server, xt_format("%s?function=f&label=a%%3Db", views[i])), "read"), 8);
  }
  xt_stop_sidecar(server);
}
