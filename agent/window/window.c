/* A window stops growing while there is still memory to name and encode it. Short of that point
 * it keeps only each sample's innermost function; past it, only the totals. */
#include "agent/window/window.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "agent/window/places.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "exporter/profile/names.h"
#include "exporter/profile/profile.h"

#define OUT_OF_MEMORY_MARKER "[out of memory]"

enum {
  SPARE_TYPE = XA_WINDOW_MAX_TYPES - 1, /* Takes the values of a type that could not be added. */
  MOST_LABELS = 16 + XA_LABELS_MAX_KEYS,
  LONGEST_KEY = 64,
  LONGEST_NOTE = 1024,
  MOST_KINDS_OF_LOSS = 64,

  /* What finishing and encoding will need. */
  BYTES_TO_ENCODE = 512 * 1024,
  BYTES_TO_NAME_A_PLACE = 128,
  BYTES_TO_ENCODE_A_FRAME = 4,
  SYMBOL_CACHE_SHARE = 16, /* Of the memory limit. */
};

enum room { ROOM_FOR_STACKS, ROOM_FOR_LEAVES, ROOM_FOR_TOTALS };

struct xa_window {
  struct xa_profile *profile;
  struct xa_places places;
  size_t frame_count;

  int64_t folded_values[XA_WINDOW_MAX_TYPES];
  uint64_t cut_stacks, folded_samples, lost_samples;
};

static enum room room_left(const struct xa_window *window) {
  size_t limit = xa_memory_limit();
  size_t available = limit - XA_MIN(xa_memory_used(), limit);
  size_t needed = BYTES_TO_ENCODE + (limit / SYMBOL_CACHE_SHARE) +
                  (window->places.index.count * BYTES_TO_NAME_A_PLACE) +
                  (window->frame_count * BYTES_TO_ENCODE_A_FRAME);
  if (available < needed) return ROOM_FOR_TOTALS;
  return available - needed < limit / SYMBOL_CACHE_SHARE ? ROOM_FOR_LEAVES : ROOM_FOR_STACKS;
}

struct xa_window *xa_window_open(void) {
  struct xa_window *window = xa_alloc(sizeof *window);
  if (!window) return NULL;
  window->profile = xa_profile_new();
  if (!window->profile) {
    xa_free(window);
    return NULL;
  }
  /* Viewers take the first mapping for the program. */
  const struct xa_module *executable = xa_module_executable();
  if (executable) xa_places_map_module(window->profile, executable);
  return window;
}

int xa_window_declare(struct xa_window *window, const char *type, const char *unit) {
  int index = xa_profile_find_type(window->profile, type);
  if (index < 0 && window->profile->sample_type_count < SPARE_TYPE) {
    index = xa_profile_add_type(window->profile, type, unit);
  }
  return index < 0 ? SPARE_TYPE : index;
}

static uint32_t locate(struct xa_window *window, xa_frame frame, bool is_function) {
  uint32_t location = xa_places_find(&window->places, frame, is_function);
  if (location != 0 || room_left(window) == ROOM_FOR_TOTALS) return location;
  return xa_places_add(&window->places, window->profile, frame, is_function);
}

uint32_t xa_window_instruction(struct xa_window *window, xa_frame frame) {
  return locate(window, frame, false);
}

uint32_t xa_window_function(struct xa_window *window, xa_frame frame) {
  return locate(window, frame, true);
}

uint32_t xa_window_marker(struct xa_window *window, const char *name) {
  /* No system name, or pprof would try to demangle the marker. */
  struct xa_function function = {.name = xa_profile_intern(window->profile, name)};
  if (function.name == 0) return 0;
  struct xa_line line = {.function = xa_profile_add_function(window->profile, &function)};
  return xa_profile_add_location(window->profile, 0, 0, &line, 1);
}

static bool push_label(struct xa_profile *profile, struct xa_window_label label,
                       struct xa_label labels[MOST_LABELS], size_t *count) {
  if (label.text && label.text[0] == '\0') return true; /* pprof cannot express it. */
  if (*count == MOST_LABELS) return false;
  profile->ran_out_of_memory = false;
  labels[(*count)++] = (struct xa_label){
      .key = xa_profile_intern(profile, label.key),
      .text = xa_profile_intern(profile, label.text),
      .unit = label.text ? 0 : xa_profile_intern(profile, label.unit),
      .number = label.text ? 0 : label.number,
  };
  return !profile->ran_out_of_memory;
}

static bool add_with_stack(struct xa_window *window, const struct xa_window_sample *from,
                           const uint32_t *locations, size_t location_count) {
  struct xa_profile *profile = window->profile;
  struct xa_label labels[MOST_LABELS];
  size_t count = 0;
  for (size_t i = 0; i < from->label_count; i++) {
    if (!push_label(profile, from->labels[i], labels, &count)) return false;
  }
  struct xa_user_label user[XA_LABELS_MAX_KEYS];
  size_t user_count = from->user_labels ? xa_labels_read(from->user_labels, user) : 0;
  for (size_t i = 0; i < user_count; i++) {
    struct xa_window_label label = {.key = user[i].key, .text = user[i].value};
    if (!push_label(profile, label, labels, &count)) return false;
  }

  size_t samples_before = profile->sample_count;
  struct xa_sample sample = {locations, location_count, labels, count, from->values};
  if (!xa_profile_add_sample(profile, &sample)) return false;
  if (profile->sample_count > samples_before) window->frame_count += location_count;
  return true;
}

static bool add_leaf(struct xa_window *window, const struct xa_window_sample *sample) {
  if (sample->location_count < 2) return false;
  uint32_t stack[] = {sample->locations[0], xa_window_marker(window, OUT_OF_MEMORY_MARKER)};
  if (!add_with_stack(window, sample, stack, XA_LENGTH(stack))) return false;
  window->cut_stacks++;
  return true;
}

static bool has_type(const struct xa_window *window, const struct xa_window_sample *sample,
                     const char *type) {
  int index = xa_profile_find_type(window->profile, type);
  return index >= 0 && sample->values[index] != 0;
}

static bool fold(struct xa_window *window, const struct xa_window_sample *sample) {
  /* A sum of slow calls, or of buckets without their bounds, would be a wrong number. */
  if (has_type(window, sample, XA_TYPE_SLOW_CALLS) ||
      has_type(window, sample, XA_TYPE_LATENCY_SAMPLES)) {
    window->lost_samples++;
    return false;
  }
  for (size_t i = 0; i < XA_WINDOW_MAX_TYPES; i++) {
    window->folded_values[i] = xa_saturating_add(window->folded_values[i], sample->values[i]);
  }
  window->folded_samples++;
  return true;
}

static bool has_value(const struct xa_window_sample *sample) {
  for (size_t i = 0; i < XA_WINDOW_MAX_TYPES; i++) {
    if (sample->values[i] != 0) return true;
  }
  return false;
}

bool xa_window_add(struct xa_window *window, const struct xa_window_sample *sample) {
  if (!has_value(sample)) return true;
  if (sample->values[SPARE_TYPE] != 0) {
    window->lost_samples++;
    return false;
  }
  enum room room = room_left(window);
  if (room == ROOM_FOR_TOTALS) return fold(window, sample);
  if ((room == ROOM_FOR_STACKS || sample->location_count <= 2) &&
      add_with_stack(window, sample, sample->locations, sample->location_count)) {
    return true;
  }
  return add_leaf(window, sample) || fold(window, sample);
}

bool xa_window_note(struct xa_window *window, const char *key, const char *format, ...) {
  char value[LONGEST_NOTE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(value, sizeof value, format, arguments);
  va_end(arguments);
  if (xa_profile_add_comment(window->profile, "%s=%s", key, value)) return true;
  XA_WARN_ONCE("no memory for a profile's comment %s=%s: raise PROFILING_MEMORY_LIMIT", key, value);
  return false;
}

static bool is_first_loss_of(const char *kind) {
  static uint64_t seen[MOST_KINDS_OF_LOSS];
  static size_t seen_count;
  uint64_t hash = xa_hash_bytes(0, kind, strlen(kind));
  for (size_t i = 0; i < seen_count; i++) {
    if (seen[i] == hash) return false;
  }
  if (seen_count == MOST_KINDS_OF_LOSS) return false;
  seen[seen_count++] = hash;
  return true;
}

void xa_window_loss(struct xa_window *window, const char *kind, uint64_t count,
                    const char *advice) {
  char key[LONGEST_KEY];
  snprintf(key, sizeof key, XA_KEY_LOST_PREFIX "%s", kind);
  xa_window_note(window, key, "%" PRIu64, count);
  if (count > 0 && advice && is_first_loss_of(kind)) {
    xa_log(XA_LOG_WARN, XA_KEY_LOST_PREFIX "%s=%" PRIu64 ": %s", kind, count, advice);
  }
}

static void add_folded(struct xa_window *window) {
  if (window->folded_samples == 0) return;
  uint32_t marker = xa_window_marker(window, OUT_OF_MEMORY_MARKER);
  struct xa_sample sample = {
      .locations = &marker, .location_count = 1, .values = window->folded_values};
  if (xa_profile_add_sample(window->profile, &sample)) {
    window->cut_stacks += window->folded_samples;
  } else {
    window->lost_samples += window->folded_samples;
  }
}

static void choose_default_type(struct xa_profile *profile) {
  static const char *const favourites[] = {XA_TYPE_WALL_TIME, XA_TYPE_CPU_TIME, XA_TYPE_ALLOC_SIZE};
  for (size_t i = 0; i < XA_LENGTH(favourites) && profile->default_sample_type == 0; i++) {
    int index = xa_profile_find_type(profile, favourites[i]);
    if (index >= 0) profile->default_sample_type = profile->sample_types[index].type;
  }
}

struct xa_profile *xa_window_finish(struct xa_window *window) {
  struct xa_profile *profile = window->profile;
  add_folded(window);
  choose_default_type(profile);
  xa_window_loss(window, "export_stacks", window->cut_stacks,
                 "some stacks were cut short to fit the profile: raise PROFILING_MEMORY_LIMIT");
  xa_window_loss(window, "export_samples", window->lost_samples,
                 "some samples did not fit the profile: raise PROFILING_MEMORY_LIMIT");

  /* Names take what memory there is. This keeps some back for the last note and the encoder. */
  void *held_back = xa_alloc(BYTES_TO_ENCODE + (window->frame_count * BYTES_TO_ENCODE_A_FRAME));
  size_t lost_names = xa_places_finish(&window->places, profile);
  xa_free(held_back);
  xa_window_loss(
      window, "names", lost_names,
      "some code has addresses but no names: its file was replaced or cannot be read, or "
      "PROFILING_MEMORY_LIMIT is too low");
  xa_free(window);
  return profile;
}
