/* event.json, the part of an upload that says who sent it and which time it covers. */
#pragma once

#include <jansson.h>

#include "sidecar/fault/fault.h"

enum { XA_LARGEST_EVENT = 256 * 1024 };

struct xa_event {
  json_t *json;
  char **tags; /* Each is `key:value` or a bare key; ends with NULL. */
  int64_t start_ns, end_ns;
};

/* Free the event either way. */
bool xa_event_parse(struct xa_event *event, const char *text, size_t size, struct xa_fault *fault);
void xa_event_free(struct xa_event *event);

/* The value of the first tag with this key, or NULL. */
const char *xa_event_tag(const struct xa_event *event, const char *key);

/* Adds those of `tags` whose keys the event lacks: what a sender says of itself wins. */
bool xa_event_add_tags(struct xa_event *event, const char *const *tags, struct xa_fault *fault);
