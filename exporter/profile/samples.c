/* A profile's samples. Each is an interned key, its labels and stack, and a row of values. */
#include <string.h>

#include "base/memory.h"
#include "exporter/profile/profile.h"
#include "exporter/profile/store.h"

enum { MOST_LABELS_TO_SORT = 64 };

/* Labels are kept in the order of their keys, so the order in which they came does not split a
 * sample. The sort is stable, as pprof lets a key repeat. */
static void sort_labels(struct xa_label *labels, size_t count) {
  for (size_t i = 1; i < count; i++) {
    for (size_t at = i; at > 0 && labels[at - 1].key > labels[at].key; at--) {
      unsigned char held[sizeof *labels]; /* Bytes, as assignment need not keep the padding. */
      memcpy(held, &labels[at], sizeof held);
      memcpy(&labels[at], &labels[at - 1], sizeof held);
      memcpy(&labels[at - 1], held, sizeof held);
    }
  }
}

static uint32_t intern_labels(struct xa_profile *profile, const struct xa_sample *sample) {
  size_t size = sample->label_count * sizeof(struct xa_label);
  struct xa_label *labels = xa_profile_scratch(profile, size);
  if (!labels) return 0;
  memset(labels, 0, size);
  for (size_t i = 0; i < sample->label_count; i++) {
    if (sample->labels[i].key == 0) return 0;
    labels[i].key = sample->labels[i].key;
    labels[i].text = sample->labels[i].text;
    labels[i].unit = sample->labels[i].unit;
    labels[i].number = sample->labels[i].number;
  }
  if (sample->label_count <= MOST_LABELS_TO_SORT) sort_labels(labels, sample->label_count);
  uint32_t label_set = xa_pool_add(&profile->store->label_sets, labels, size);
  xa_profile_got_memory(profile, label_set != 0);
  return label_set;
}

/* Valid until the scratch space is next used; NULL on failure. */
static const uint32_t *make_key(struct xa_profile *profile, const struct xa_sample *sample,
                                size_t size) {
  uint32_t label_set = 0;
  if (sample->label_count > 0) {
    label_set = intern_labels(profile, sample);
    if (label_set == 0) return NULL;
  }
  uint32_t *key = xa_profile_scratch(profile, size);
  if (!key) return NULL;
  key[0] = label_set;
  for (size_t i = 0; i < sample->location_count; i++) {
    if (sample->locations[i] == 0) return NULL;
    key[i + 1] = sample->locations[i];
  }
  return key;
}

/* The values are the largest array, and all of its capacity counts against the memory limit: so it
 * grows by a quarter, not by doubling. */
static bool reserve_row(struct xa_profile *profile) {
  struct xa_profile_store *store = profile->store;
  if (profile->sample_count < store->value_capacity) return true;
  size_t rows = store->value_capacity + store->value_capacity / 4 + 16;
  size_t size;
  if (__builtin_mul_overflow(rows, profile->sample_type_count * sizeof(int64_t), &size)) {
    return false;
  }
  int64_t *values = xa_realloc(store->values, size);
  if (!values) return false;
  store->values = values;
  store->value_capacity = rows;
  return true;
}

static int64_t *row_of(const struct xa_profile *profile, size_t index) {
  return profile->store->values + (index * profile->sample_type_count);
}

bool xa_profile_add_sample(struct xa_profile *profile, const struct xa_sample *sample) {
  size_t key_size = (sample->location_count + 1) * sizeof(uint32_t);
  const uint32_t *key = make_key(profile, sample, key_size);
  if (!key) return false;
  struct xa_pool *samples = &profile->store->samples;
  uint32_t id = reserve_row(profile) ? xa_pool_add(samples, key, key_size)
                                     : xa_pool_find(samples, key, key_size);
  if (!xa_profile_got_memory(profile, id != 0)) return false;

  bool is_new = id > profile->sample_count;
  profile->sample_count = xa_pool_count(samples);
  int64_t *row = row_of(profile, id - 1);
  for (size_t i = 0; i < profile->sample_type_count; i++) {
    row[i] = is_new ? sample->values[i] : xa_saturating_add(row[i], sample->values[i]);
  }
  return true;
}

struct xa_sample xa_profile_sample(const struct xa_profile *profile, size_t index) {
  const struct xa_profile_store *store = profile->store;
  uint32_t id = (uint32_t)index + 1;
  const uint32_t *key = xa_pool_bytes(&store->samples, id);
  struct xa_sample sample = {
      .locations = key + 1,
      .location_count = (xa_pool_size(&store->samples, id) / sizeof *key) - 1,
      .values = row_of(profile, index),
  };
  if (key[0] != 0) {
    sample.labels = xa_pool_bytes(&store->label_sets, key[0]);
    sample.label_count = xa_pool_size(&store->label_sets, key[0]) / sizeof *sample.labels;
  }
  return sample;
}

const struct xa_label *xa_profile_find_label(const struct xa_profile *profile,
                                             const struct xa_sample *sample, const char *key) {
  for (size_t i = 0; i < sample->label_count; i++) {
    if (strcmp(xa_profile_text(profile, sample->labels[i].key), key) == 0)
      return &sample->labels[i];
  }
  return NULL;
}
