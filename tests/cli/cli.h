/* Runs the xray-agent program, and reads its JSON. */
#pragma once

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define XRAY_AGENT "cli/xray-agent"
#define cli(...) xt_try(XRAY_AGENT, .args = XT_LIST(__VA_ARGS__))

static inline json_t *json_of(struct xt_run *run) {
  json_t *json = json_loads(run->out, 0, NULL);
  cr_assert(json, "not JSON: %s", xt_describe(run));
  return xt_keep(json);
}

/* Follows a path such as "heaps.0.stacks". */
static inline json_t *at(json_t *json, const char *path) {
  json_t *found = json;
  for (char *rest = xt_format("%s", path), *step; (step = strsep(&rest, "."));) {
    found = json_is_array(found) ? json_array_get(found, strtoul(step, NULL, 10))
                                 : json_object_get(found, step);
  }
  cr_assert(found, "no %s in %s", path, (char *)xt_keep(json_dumps(json, 0)));
  return found;
}

static inline const char *text_at(json_t *json, const char *path) {
  const char *text = json_string_value(at(json, path));
  return text ? text : "(not text)";
}

static inline int64_t number_at(json_t *json, const char *path) {
  return json_integer_value(at(json, path));
}

/* The element of an array whose `key` is `value`. */
static inline json_t *element(json_t *array, const char *key, const char *value) {
  for (size_t i = 0; i < json_array_size(array); i++) {
    if (strcmp(text_at(json_array_get(array, i), key), value) == 0) return json_array_get(array, i);
  }
  cr_assert_fail("no %s in %s", value, (char *)xt_keep(json_dumps(array, 0)));
  return NULL;
}

static inline void expect_failure(struct xt_run *run, int status, const char *complaint) {
  cr_expect_eq(run->status, status, "%s", xt_describe(run));
  xt_expect_contains(run->err, complaint);
}
