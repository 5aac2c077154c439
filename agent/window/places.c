#include "agent/window/places.h"

#include <stdlib.h>

#include "agent/symbols/module_file.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "exporter/symbols/debug_file.h"
#include "exporter/symbols/symbolizer.h"

/* For each window. */
#define DWARF_TIME_NS (500 * XA_MILLISECOND)

static struct xa_symbolizer symbolizer = {.debug_root = XA_DEBUG_ROOT};

/* Still set in a child that was forked meanwhile, whose copy of the cache may be half-written. */
static volatile bool is_naming;

struct wanted_place {
  const struct xa_place *items;
  xa_frame frame;
  bool is_function;
};

static bool is_place(const void *argument, uint32_t id) {
  const struct wanted_place *wanted = argument;
  const struct xa_place *place = &wanted->items[id - 1];
  return place->address == wanted->frame && place->is_function == wanted->is_function;
}

static uint32_t hash_of(xa_frame frame) {
  return (uint32_t)xa_hash_mix(0, frame);
}

static uint64_t address_of(xa_frame frame) {
  const struct xa_module *module = xa_frame_module(frame);
  return (module ? module->start : 0) + (frame & XA_FRAME_OFFSET_MASK);
}

uint32_t xa_places_find(const struct xa_places *places, xa_frame frame, bool is_function) {
  struct wanted_place wanted = {places->items, frame, is_function};
  uint32_t id = xa_index_find(&places->index, hash_of(frame), is_place, &wanted);
  return id == 0 ? 0 : places->items[id - 1].location;
}

uint32_t xa_places_add(struct xa_places *places, struct xa_profile *profile, xa_frame frame,
                       bool is_function) {
  size_t count = places->index.count;
  if (!xa_index_reserve(&places->index)) return 0;
  if (!XA_RESERVE(places->items, places->capacity, count + 1)) return 0;
  uint32_t location = xa_profile_add_unnamed_location(profile, address_of(frame));
  if (location == 0) return 0;
  places->items[count] = (struct xa_place){frame, location, is_function};
  xa_index_append(&places->index, hash_of(frame));
  return location;
}

/* The bounds are the code segment's own, not rounded to pages. `go tool pprof` takes a mapping's
 * start for the segment's, and lld does not align segments; other readers accept either. */
uint32_t xa_places_map_module(struct xa_profile *profile, const struct xa_module *module) {
  struct xa_loaded loaded = xa_module_as_loaded(module);
  char build_id[XA_BUILD_ID_TEXT_SIZE];
  xa_build_id_text(module->build_id, module->build_id_size, build_id);
  struct xa_mapping mapping = {
      .start = loaded.code_start,
      .limit = loaded.code_end,
      .file_offset = module->code_offset,
      .filename = xa_profile_intern(profile, module->path),
      .build_id = xa_profile_intern(profile, build_id),
  };
  return xa_profile_add_mapping(profile, &mapping);
}

static int compare_places(const void *left, const void *right) {
  uint64_t a = ((const struct xa_place *)left)->address;
  uint64_t b = ((const struct xa_place *)right)->address;
  return (a > b) - (a < b);
}

static size_t name_module(struct xa_profile *profile, struct xa_place *items, size_t count,
                          int64_t deadline_ns) {
  const struct xa_module *module = xa_frame_module(items[0].address);
  if (!module) return 0;
  for (size_t i = 0; i < count; i++) items[i].address = address_of(items[i].address);
  struct xa_loaded loaded = xa_module_as_loaded(module);
  struct xa_symbol_job job = {
      .module = module->id,
      .loaded = &loaded,
      .places = items,
      .place_count = count,
      .dwarf_deadline_ns = deadline_ns,
      .profile = profile,
      .mapping = xa_places_map_module(profile, module),
  };
  return xa_symbolize(&symbolizer, &job);
}

static size_t count_in_first_module(const struct xa_place *items, size_t count) {
  uint64_t module = items[0].address >> XA_FRAME_OFFSET_BITS;
  size_t same = 1;
  while (same < count && items[same].address >> XA_FRAME_OFFSET_BITS == module) same++;
  return same;
}

size_t xa_places_finish(struct xa_places *places, struct xa_profile *profile) {
  size_t count = places->index.count;
  xa_index_free(&places->index);
  if (count > 0) qsort(places->items, count, sizeof *places->items, compare_places);

  if (is_naming) symbolizer.cache = (struct xa_symbol_cache){0};
  is_naming = true;
  int64_t deadline_ns = xa_monotonic_ns() + DWARF_TIME_NS;
  size_t lost = 0;
  for (size_t done = 0; done < count;) {
    size_t run = count_in_first_module(places->items + done, count - done);
    lost += name_module(profile, places->items + done, run, deadline_ns);
    done += run;
  }
  is_naming = false;

  xa_free(places->items);
  *places = (struct xa_places){0};
  return lost;
}
