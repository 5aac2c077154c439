#include "sidecar/intake/event.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "settings/parse.h"
#include "sidecar/intake/timestamp.h"

#define TAGS "tags_profiler"

static bool read_time(const json_t *json, const char *key, int64_t *ns, struct xa_fault *fault) {
  const char *text = json_string_value(json_object_get(json, key));
  return (text && xa_timestamp_parse(text, ns)) ||
         xa_fail(fault, XA_BAD_REQUEST, "the event's \"%s\" must be an RFC 3339 time", key);
}

static const char *tag_list(const struct xa_event *event) {
  const char *list = json_string_value(json_object_get(event->json, TAGS));
  return list ? list : "";
}

static bool read_tags(struct xa_event *event, struct xa_fault *fault) {
  xa_free((void *)event->tags);
  event->tags = xa_parse_list(tag_list(event));
  return event->tags || xa_fail_for_memory(fault);
}

bool xa_event_parse(struct xa_event *event, const char *text, size_t size, struct xa_fault *fault) {
  *event = (struct xa_event){0};
  if (size > XA_LARGEST_EVENT) {
    return xa_fail(fault, XA_TOO_LARGE, "the event may have at most %d KiB",
                   XA_LARGEST_EVENT >> 10);
  }
  json_error_t error;
  event->json = json_loadb(text, size, 0, &error);
  if (!event->json) return xa_fail(fault, XA_BAD_REQUEST, "the event is not JSON: %s", error.text);
  const json_t *tags = json_object_get(event->json, TAGS);
  if (tags && !json_is_string(tags) && !json_is_null(tags)) {
    return xa_fail(fault, XA_BAD_REQUEST, "the event's \"" TAGS "\" must be one string");
  }
  if (!read_time(event->json, "start", &event->start_ns, fault) ||
      !read_time(event->json, "end", &event->end_ns, fault)) {
    return false;
  }
  if (event->end_ns < event->start_ns) {
    return xa_fail(fault, XA_BAD_REQUEST, "the event ends before it starts");
  }
  return read_tags(event, fault);
}

void xa_event_free(struct xa_event *event) {
  json_decref(event->json);
  xa_free((void *)event->tags);
  *event = (struct xa_event){0};
}

/* `key` ends at its first colon, so a whole tag will do. */
const char *xa_event_tag(const struct xa_event *event, const char *key) {
  size_t length = strcspn(key, ":");
  for (char *const *tag = event->tags; *tag; tag++) {
    if (strncmp(*tag, key, length) == 0 && (*tag)[length] == ':') return *tag + length + 1;
  }
  return NULL;
}

bool xa_event_add_tags(struct xa_event *event, const char *const *tags, struct xa_fault *fault) {
  struct xa_buffer list = {0};
  xa_buffer_printf(&list, "%s", tag_list(event));
  for (; *tags; tags++) {
    if (!xa_event_tag(event, *tags)) xa_buffer_printf(&list, "%s%s", list.size ? "," : "", *tags);
  }
  bool ok = !list.failed && json_object_set_new(event->json, TAGS, json_string(list.data)) == 0;
  xa_buffer_free(&list);
  return ok ? read_tags(event, fault) : xa_fail_for_memory(fault);
}
