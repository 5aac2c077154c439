/* Keeps each process's live heap over time, in bounded memory: time is cut into slots, a slot keeps
 * its last snapshot, and the slots double in length whenever there are too many. What remains does
 * not depend on the order in which the profiles came. */
#include <math.h>
#include <string.h>

#include "analysis/core/reading.h"
#include "base/hash.h"
#include "base/memory.h"
#include "exporter/profile/names.h"

enum {
  MOST_SNAPSHOTS = 96,
  MOST_SNAPSHOTS_WHEN_FULL = 16,
  FULL_BLOCK_COUNT = 2 * 1000 * 1000, /* Over all processes. */
};

/* Ours, Go's and Datadog's names. */
static const struct {
  const char *bytes, *objects;
} live_types[] = {
    {XA_TYPE_HEAP_LIVE_SIZE, XA_TYPE_HEAP_LIVE_SAMPLES},
    {"inuse_space", "inuse_objects"},
    {"inuse-space", "inuse-objects"},
};

/* 0 if unknown. */
static int64_t sampling_distance(const struct xa_profile *profile) {
  int64_t distance = xa_comment_number(profile, XA_KEY_SAMPLING_DISTANCE);
  if (distance < 0 && strcmp(xa_profile_text(profile, profile->period_type.unit), "bytes") == 0) {
    distance = profile->period;
  }
  return XA_MAX(distance, 0);
}

/* A block is sampled with p = 1 - exp(-size / distance) and then stands for w = size / p bytes, so
 * it adds w * w * (1 - p) to the variance. The blocks of one sample are taken to be of one size. */
static double variance_of(int64_t bytes, int64_t objects, int64_t distance) {
  if (distance <= 1) return 0;
  if (objects <= 0) return (double)bytes * (double)distance;
  double size = (double)bytes / (double)objects;
  return (double)bytes * size / expm1(size / (double)distance);
}

static uint64_t hash_text(const struct xa_profile *profile, xa_string string) {
  const char *text = xa_profile_text(profile, string);
  return xa_hash_bytes(0, text, strlen(text));
}

static uint64_t hash_lines(const struct xa_profile *profile, const struct xa_location *location) {
  uint64_t hash = 0;
  for (size_t i = 0; i < location->line_count; i++) {
    const struct xa_line *line = &profile->lines[location->first_line + i];
    if (!line->function) continue;
    const struct xa_function *function = &profile->functions[line->function - 1];
    hash = xa_hash_mix(hash,
                       hash_text(profile, function->name ? function->name : function->system_name));
    hash = xa_hash_mix(xa_hash_mix(hash, hash_text(profile, function->filename)),
                       (uint64_t)line->line);
  }
  return hash;
}

/* For each location, a hash of its address and its file, or without an address, of its names. */
static const uint64_t *hash_locations(struct xa_reading *reading) {
  const struct xa_profile *profile = reading->profile;
  uint64_t *files = XA_ARENA_NEW(&reading->scratch, uint64_t, profile->mapping_count + 1);
  uint64_t *hashes = XA_ARENA_NEW(&reading->scratch, uint64_t, profile->location_count + 1);
  if (!files || !hashes) return NULL;
  for (size_t i = 0; i < profile->mapping_count; i++) {
    const struct xa_mapping *mapping = &profile->mappings[i];
    files[i + 1] = hash_text(profile, mapping->build_id ? mapping->build_id : mapping->filename);
  }
  for (size_t i = 0; i < profile->location_count; i++) {
    const struct xa_location *location = &profile->locations[i];
    hashes[i + 1] = location->address ? xa_hash_mix(files[location->mapping], location->address)
                                      : hash_lines(profile, location);
  }
  return hashes;
}

static uint64_t origin_of(const struct xa_sample *sample, const uint64_t *location_hashes) {
  uint64_t origin = 0;
  for (size_t i = 0; location_hashes && i < sample->location_count; i++) {
    origin = xa_hash_mix(origin, location_hashes[sample->locations[i]]);
  }
  return origin;
}

static void fill(struct xa_reading *reading, struct xa_heap_snapshot *snapshot, int bytes_at,
                 int objects_at) {
  const struct xa_profile *profile = reading->profile;
  int64_t distance = sampling_distance(profile);
  const uint64_t *location_hashes = hash_locations(reading);
  for (size_t i = 0; i < profile->sample_count; i++) {
    struct xa_sample sample = xa_profile_sample(profile, i);
    if (!reading->stacks[i] || sample.values[bytes_at] <= 0) continue;
    if (!XA_KEEP_ROOM(reading->analysis, snapshot->blocks, snapshot->capacity,
                      snapshot->count + 1)) {
      return;
    }
    int64_t objects = objects_at >= 0 ? sample.values[objects_at] : 0;
    snapshot->blocks[snapshot->count++] = (struct xa_live_blocks){
        .stack = reading->stacks[i],
        .origin = origin_of(&sample, location_hashes),
        .bytes = sample.values[bytes_at],
        .objects = objects,
        .age_s = xa_label_number(profile, &sample, XA_LABEL_AGE, -1),
        .variance = variance_of(sample.values[bytes_at], objects, distance),
    };
  }
}

static void keep_last_of_each_slot(struct xa_analysis *analysis, struct xa_heap_history *heap) {
  size_t kept = 0;
  for (size_t i = 0; i < heap->count; i++) {
    struct xa_heap_snapshot *snapshot = &heap->snapshots[i];
    if (i + 1 < heap->count &&
        snapshot[0].time_ns >> heap->slot_bits == snapshot[1].time_ns >> heap->slot_bits) {
      analysis->live_block_count -= snapshot->count;
      xa_free(snapshot->blocks);
    } else {
      heap->snapshots[kept++] = *snapshot;
    }
  }
  heap->count = kept;
}

static void add_snapshot(struct xa_reading *reading, int bytes_at, int objects_at) {
  struct xa_analysis *analysis = reading->analysis;
  struct xa_heap_history *heap = &reading->process->heap;
  const struct xa_window_row *window = reading->window;
  if (!XA_KEEP_ROOM(analysis, heap->snapshots, heap->capacity, heap->count + 1)) return;
  size_t place = heap->count++;
  for (; place > 0 && heap->snapshots[place - 1].time_ns > window->end_ns; place--) {
    heap->snapshots[place] = heap->snapshots[place - 1];
  }
  struct xa_heap_snapshot *snapshot = &heap->snapshots[place];
  *snapshot = (struct xa_heap_snapshot){
      .time_ns = window->end_ns,
      .is_at_exit = xa_profile_find_comment(reading->profile, XA_KEY_EXITING) != NULL,
      .rss_bytes = window->rss_bytes};
  fill(reading, snapshot, bytes_at, objects_at);
  analysis->live_block_count += snapshot->count;
  heap->sampling_distance = sampling_distance(reading->profile);

  size_t most =
      analysis->live_block_count < FULL_BLOCK_COUNT ? MOST_SNAPSHOTS : MOST_SNAPSHOTS_WHEN_FULL;
  keep_last_of_each_slot(analysis, heap);
  while (heap->count > most) {
    heap->slot_bits++;
    keep_last_of_each_slot(analysis, heap);
  }
}

void xa_read_heap(struct xa_reading *reading) {
  for (size_t i = 0; i < XA_LENGTH(live_types); i++) {
    int bytes_at = xa_profile_find_type(reading->profile, live_types[i].bytes);
    if (bytes_at < 0) continue;
    add_snapshot(reading, bytes_at, xa_profile_find_type(reading->profile, live_types[i].objects));
    return;
  }
}
