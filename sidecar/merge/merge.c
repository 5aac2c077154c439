#include "sidecar/merge/merge.h"

#include <string.h>

#include "exporter/profile/names.h"
#include "sidecar/merge/windows.h"

struct declaring {
  struct xa_profile *profile;
  const char *only;
};

static bool declare_types(void *context, const struct xa_entry *entry) {
  const struct declaring *declaring = context;
  struct xa_profile *profile = declaring->profile;
  for (size_t i = 0; i < entry->summary.total_count; i++) {
    const struct xa_window_total *total = &entry->summary.totals[i];
    if ((!declaring->only || strcmp(total->type, declaring->only) == 0) &&
        profile->sample_type_count < XA_MOST_TOTALS &&
        xa_profile_find_type(profile, total->type) < 0) {
      xa_profile_add_type(profile, total->type, total->unit);
    }
  }
  return true;
}

static const char *find_type_of(const struct xa_profile *profile, enum xa_measure measure) {
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    const char *type = xa_profile_text(profile, profile->sample_types[i].type);
    if (xa_measure_of(type) == measure) return type;
  }
  return NULL;
}

static bool add_events(struct xa_profile *profile, struct xa_store *store,
                       const struct xa_selection *selection, struct xa_fault *fault) {
  if (!find_type_of(profile, XA_MEASURE_EVENTS)) return true;
  struct xa_windows windows = {0};
  bool ok = xa_windows_choose(&windows, store, selection, NULL, fault) &&
            xa_windows_fold(&windows, store, profile, XA_MEASURE_EVENTS, 1, fault);
  xa_windows_describe(&windows, profile);
  xa_windows_free(&windows);
  return ok;
}

static bool add_state(struct xa_profile *profile, struct xa_store *store,
                      const struct xa_selection *selection, struct xa_fault *fault) {
  const char *type = find_type_of(profile, XA_MEASURE_STATE);
  if (!type) return true;
  struct xa_windows windows = {0};
  bool ok = xa_windows_choose_current(&windows, store, selection, type, fault) &&
            xa_windows_fold(&windows, store, profile, XA_MEASURE_STATE, 1, fault);
  if (!profile->time_ns && windows.count > 0) profile->time_ns = windows.items[0].end_ns;
  xa_profile_add_comment(profile, "snapshots=%zu", windows.count);
  xa_windows_free(&windows);
  return ok;
}

struct xa_profile *xa_merge(struct xa_store *store, const struct xa_selection *selection,
                            struct xa_fault *fault) {
  struct xa_profile *profile = xa_profile_new();
  if (!profile) {
    xa_fail_for_memory(fault);
    return NULL;
  }
  struct declaring declaring = {profile, selection->type};
  bool ok =
      xa_catalog_list(store, selection, declare_types, &declaring, fault) &&
      (profile->sample_type_count > 0 || xa_fail(fault, XA_NOT_FOUND, "no profile matches")) &&
      add_events(profile, store, selection, fault) && add_state(profile, store, selection, fault);
  if (ok && xa_profile_find_type(profile, XA_TYPE_WALL_TIME) >= 0) {
    profile->default_sample_type = xa_profile_intern(profile, XA_TYPE_WALL_TIME);
  }
  if (ok && (!profile->ran_out_of_memory || xa_fail_for_memory(fault))) return profile;
  xa_profile_free(profile);
  return NULL;
}
