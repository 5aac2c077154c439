/* Finds and reads stored profiles. Listing touches only the index, never a profile's bytes, and
 * neither it nor reading holds up an upload. What a visitor is handed is valid until it returns. */
#pragma once

#include "base/buffer.h"
#include "exporter/profile/profile.h"
#include "sidecar/store/store.h"
#include "sidecar/store/summary.h"

/* Start from {0}, which chooses everything. */
struct xa_selection {
  struct xa_identity identity; /* NULL matches any. */
  int64_t process;             /* An xa_sender's id. */
  const char *type;            /* Only profiles with this sample type. */
  int64_t from_ns, to_ns;      /* Only windows that overlap this range. */
  int64_t after_id;            /* Only profiles that arrived after this one, */
  int64_t up_to_id;            /* and not after this one. */
  size_t limit;                /* Only the newest so many. */
};

struct xa_entry {
  int64_t id; /* Grows in order of arrival, and is never used again. */
  int64_t process;
  struct xa_identity identity;
  int64_t start_ns, end_ns;
  const char *name; /* Of the attachment. */
  size_t size;      /* As stored. */
  struct xa_summary summary;
};

/* A process that has sent profiles. The times and the count are those of its chosen profiles. */
struct xa_sender {
  int64_t id;
  struct xa_identity identity;
  int64_t start_ns, end_ns;
  int64_t profile_count;
};

/* A visitor returns false to stop, which is not a failure. */
typedef bool xa_entry_visitor(void *context, const struct xa_entry *entry);
typedef bool xa_sender_visitor(void *context, const struct xa_sender *process);
typedef bool xa_profile_visitor(void *context, const struct xa_entry *entry,
                                const struct xa_profile *profile);

/* In order of the windows' ends, oldest first. */
bool xa_catalog_list(struct xa_store *store, const struct xa_selection *selection,
                     xa_entry_visitor *visit, void *context, struct xa_fault *fault);

/* The processes that have a chosen profile, the last heard from first. Ignores the limit. */
bool xa_catalog_processes(struct xa_store *store, const struct xa_selection *selection,
                          xa_sender_visitor *visit, void *context, struct xa_fault *fault);

struct xa_census {
  int64_t count;
  int64_t newest_id; /* 0 if there is none. */
};

/* Ignores the limit. */
bool xa_catalog_count(struct xa_store *store, const struct xa_selection *selection,
                      struct xa_census *census, struct xa_fault *fault);

/* Decodes the chosen profiles one at a time, in the order of xa_catalog_list(). The cost is that
 * of decoding them all, so set a limit. One that retention takes meanwhile is left out. */
bool xa_catalog_each_profile(struct xa_store *store, const struct xa_selection *selection,
                             xa_profile_visitor *visit, void *context, struct xa_fault *fault);

/* Appends the profile as it arrived: see packing.h. Fails with XA_NOT_FOUND if there is none. */
bool xa_catalog_read(struct xa_store *store, int64_t id, struct xa_buffer *content,
                     struct xa_fault *fault);

/* A profile for xa_profile_free(), or NULL. */
struct xa_profile *xa_catalog_load(struct xa_store *store, int64_t id, struct xa_fault *fault);
