#include "bench/sidecar/workload.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

enum { FUNCTIONS = 1200, DEEPEST = 24, BATCH = 100 };

static const char *const types[][2] = {
    {XA_TYPE_CALLS, "count"},
    {XA_TYPE_WALL_TIME, "nanoseconds"},
    {XA_TYPE_CPU_SAMPLES, "count"},
    {XA_TYPE_CPU_TIME, "nanoseconds"},
    {XA_TYPE_ALLOC_SAMPLES, "count"},
    {XA_TYPE_ALLOC_SIZE, "bytes"},
    {XA_TYPE_HEAP_LIVE_SAMPLES, "count"},
    {XA_TYPE_HEAP_LIVE_SIZE, "bytes"},
};

static uint64_t draw(uint64_t below) {
  static uint64_t count;
  return xa_hash_mix(1, count++) % below;
}

static void add_functions(struct xa_profile *profile) {
  for (uint64_t i = 0; i < FUNCTIONS; i++) {
    char name[128];
    snprintf(name, sizeof name,
             "shop::module%" PRIu64 "::Handler<%" PRIx64 ">::step(Request const&)", i / 40,
             draw(UINT32_MAX));
    struct xa_function function = {.name = xa_profile_intern(profile, name)};
    struct xa_line line = {xa_profile_add_function(profile, &function), (int64_t)draw(900)};
    xa_profile_add_location(profile, 0, 0x400000 + 192 * i, &line, 1);
  }
}

/* A path down a call graph in which each function has three callees. */
static void add_sample(struct xa_profile *profile) {
  uint32_t stack[DEEPEST];
  size_t depth = 8 + draw(DEEPEST - 8);
  stack[depth - 1] = 1;
  for (size_t i = depth - 1; i > 0; i--) {
    stack[i - 1] = 1 + (uint32_t)(xa_hash_mix(stack[i], draw(3)) % FUNCTIONS);
  }
  int64_t values[XA_LENGTH(types)] = {0};
  size_t pair = 2 * draw(XA_LENGTH(types) / 2);
  values[pair] = 1 + (int64_t)draw(1000);
  values[pair + 1] = 1 + (int64_t)draw(100000000);
  xa_profile_add_sample(
      profile, &(struct xa_sample){.locations = stack, .location_count = depth, .values = values});
}

size_t make_window(size_t size, struct xa_buffer *gzipped) {
  struct xa_profile *profile = xa_profile_new();
  if (!profile) abort();
  for (size_t i = 0; i < XA_LENGTH(types); i++)
    xa_profile_add_type(profile, types[i][0], types[i][1]);
  xa_profile_add_comment(profile, XA_KEY_RSS "=123456789");
  xa_profile_add_comment(profile, XA_KEY_OVERHEAD "=0.42");
  add_functions(profile);
  while (gzipped->size < size) {
    for (int i = 0; i < BATCH; i++) add_sample(profile);
    xa_buffer_free(gzipped);
    if (!xa_pprof_encode(profile, gzipped)) abort();
  }
  size_t count = profile->sample_count;
  xa_profile_free(profile);
  return count;
}
