#include "sidecar/merge/fold.h"

#include <string.h>

#include "exporter/profile/copy.h"
#include "exporter/profile/measures.h"
#include "exporter/profile/names.h"

enum { MOST_NAMES = 3 };

/* Go's name, then ours, then ddprof's if it differs. */
static const char *const synonyms[][MOST_NAMES] = {
    {"alloc_objects", XA_TYPE_ALLOC_SAMPLES},
    {"alloc_space", XA_TYPE_ALLOC_SIZE, "alloc-space"},
    {"inuse_objects", XA_TYPE_HEAP_LIVE_SAMPLES, "inuse-objects"},
    {"inuse_space", XA_TYPE_HEAP_LIVE_SIZE, "inuse-space"},
    {"samples", XA_TYPE_CPU_SAMPLES},
    {"cpu", XA_TYPE_CPU_TIME},
    {"wall", XA_TYPE_WALL_TIME},
};

/* NULL past the last. */
static const char *name_for(const char *type, size_t index) {
  for (size_t i = 0; i < XA_LENGTH(synonyms) && index < MOST_NAMES; i++) {
    if (strcmp(synonyms[i][0], type) == 0) return synonyms[i][index];
  }
  return index == 0 ? type : NULL;
}

enum xa_measure xa_measure_of(const char *type) {
  return xa_type_is_state(type) ? XA_MEASURE_STATE : XA_MEASURE_EVENTS;
}

bool xa_offers(const struct xa_summary *summary, const char *type) {
  for (size_t i = 0; name_for(type, i); i++) {
    if (xa_summary_total(summary, name_for(type, i))) return true;
  }
  return false;
}

static int find_source(const struct xa_profile *from, const char *type) {
  int source = -1;
  for (size_t i = 0; source < 0 && name_for(type, i); i++) {
    source = xa_profile_find_type(from, name_for(type, i));
  }
  return source;
}

bool xa_use_our_names(struct xa_profile *profile) {
  for (size_t i = 0; i < XA_LENGTH(synonyms); i++) {
    int source = find_source(profile, synonyms[i][0]);
    if (source >= 0)
      profile->sample_types[source].type = xa_profile_intern(profile, synonyms[i][1]);
  }
  return !profile->ran_out_of_memory;
}

bool xa_fold(struct xa_profile *to, const struct xa_profile *from, unsigned measures, int sign) {
  int sources[XA_MOST_TOTALS];
  size_t count = XA_MIN(to->sample_type_count, XA_MOST_TOTALS);
  for (size_t i = 0; i < count; i++) {
    const char *type = xa_profile_text(to, to->sample_types[i].type);
    sources[i] = xa_measure_of(type) & measures ? find_source(from, type) : -1;
  }

  struct xa_copier *copier = xa_copier_new(to, from);
  bool ok = copier != NULL;
  for (size_t i = 0; ok && i < from->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(from, i);
    int64_t values[XA_MOST_TOTALS] = {0};
    bool any = false;
    for (size_t type = 0; type < count; type++) {
      if (sources[type] >= 0)
        values[type] = sign * XA_MAX(sample.values[sources[type]], -INT64_MAX);
      any = any || values[type] != 0;
    }
    sample.values = values;
    if (any) ok = xa_copy_sample(copier, &sample);
  }
  xa_copier_free(copier);
  return ok;
}
