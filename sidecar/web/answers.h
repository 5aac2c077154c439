/* The page's views, each of which turns an analysis into JSON. */
#pragma once

#include "analysis/json.h"
#include "sidecar/fault/fault.h"

struct xa_web_subject {
  struct xa_analysis *analysis;
  const char *type, *function; /* NULL if not given. */
};

struct xa_web_view {
  const char *name;
  json_t *(*answer)(const struct xa_web_subject *subject);
  bool needs_function;
  bool is_of_one_type; /* The others also show calls, which take every window. */
};

const struct xa_web_view *xa_web_find_view(const char *name, struct xa_fault *fault);
