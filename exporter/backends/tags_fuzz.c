/* Whatever DD_TAGS holds, Datadog's event is valid JSON with one entry for each tag, and
 * Pyroscope's request can be made. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "exporter/backends/backends.h"
#include "exporter/profile/names.h"
#include "settings/parse.h"

static struct xa_profile *one_sample(void) {
  struct xa_profile *profile = xa_profile_new();
  xa_profile_add_type(profile, XA_TYPE_CALLS, "count");
  uint32_t location = xa_profile_add_location(profile, 0, 0x1000, NULL, 0);
  xa_profile_add_sample(
      profile,
      &(struct xa_sample){.locations = &location, .location_count = 1, .values = (int64_t[]){1}});
  return profile;
}

static void check_event(const char *form, char **tags) {
  const char *start = strchr(form, '{');
  json_t *event = json_loadb(start, strcspn(start, "\r"), 0, NULL);
  const char *text = json_string_value(json_object_get(event, "tags_profiler"));
  if (!text) abort();
  for (size_t i = 0; tags[i]; i++) {
    if (!*text) abort();
    text += strcspn(text, ",");
    text += *text == ',';
  }
  if (*text) abort();
  json_decref(event);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  xa_log_set_level(XA_LOG_OFF);
  char *text = strndup((const char *)data, size);
  char **tags = xa_parse_tags(text);
  struct xa_profile *profile = one_sample();
  for (enum xa_backend_id id = XA_BACKEND_XRAY; id <= XA_BACKEND_PYROSCOPE; id++) {
    struct xa_parcel parcel = {0};
    if (!xa_backend(id)->pack(profile, (const char *const *)tags, &parcel)) abort();
    if (id == XA_BACKEND_XRAY) check_event(parcel.bodies[0].data, tags);
    xa_parcel_free(&parcel);
  }
  xa_profile_free(profile);
  xa_free(tags);
  free(text);
  if (xa_memory_used()) abort();
  return 0;
}
