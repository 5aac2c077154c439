/* The collectors that we can feed, one table row each. */
#pragma once

#include "base/buffer.h"
#include "exporter/profile/profile.h"
#include "settings/settings.h"

enum { XA_PARCEL_MOST_BODIES = 3 };

/* One profile as the requests that carry it. Start from {0}. */
struct xa_parcel {
  struct xa_buffer bodies[XA_PARCEL_MOST_BODIES];
  size_t count; /* 0 if the profile holds nothing that the back end takes. */
  size_t sent;  /* A retry resumes here, so that no body counts twice. */
  char content_type[80];
};

struct xa_backend {
  const char *name;
  const char *path;
  const char *agentless_path; /* NULL unless it speaks Datadog's protocol. */
  int default_port;

  /* Takes the window's times from the profile. `tags` are `key:value` and end with NULL. False if
   * memory ran out; free the parcel either way. */
  bool (*pack)(const struct xa_profile *profile, const char *const *tags, struct xa_parcel *parcel);
};

const struct xa_backend *xa_backend(enum xa_backend_id id);

/* NULL if there is none of that name, in any letter case. */
const struct xa_backend *xa_backend_find(const char *name);

void xa_parcel_free(struct xa_parcel *parcel);
