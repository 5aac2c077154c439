/* Writes a day of one-minute windows, for timing the reports:
 *   make_day DIR [WINDOWS]
 * Each has 2,000 call stacks and 1,000 heap stacks of 20 frames, from 1,000 functions, with 20
 * latency buckets for 200 of those and four slow calls for 50. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

enum { WINDOWS = 24 * 60, FUNCTIONS = 1000, DEPTH = 20 };
enum { CALLS, WALL_TIME, LATENCIES, SLOW_CALLS, LIVE_SAMPLES, LIVE_SIZE, TYPE_COUNT };

static void declare(struct xa_profile *profile) {
  xa_profile_add_type(profile, XA_TYPE_CALLS, "count");
  xa_profile_add_type(profile, XA_TYPE_WALL_TIME, "nanoseconds");
  xa_profile_add_type(profile, XA_TYPE_LATENCY_SAMPLES, "count");
  xa_profile_add_type(profile, XA_TYPE_SLOW_CALLS, "nanoseconds");
  xa_profile_add_type(profile, XA_TYPE_HEAP_LIVE_SAMPLES, "count");
  xa_profile_add_type(profile, XA_TYPE_HEAP_LIVE_SIZE, "bytes");
  profile->default_sample_type = xa_profile_intern(profile, XA_TYPE_WALL_TIME);
  for (int i = 0; i < FUNCTIONS; i++) {
    char name[64];
    snprintf(name, sizeof name, "service::module%d::function%d(Request const&)", i % 37, i);
    struct xa_function function = {.name = xa_profile_intern(profile, name)};
    struct xa_line line = {xa_profile_add_function(profile, &function), i};
    xa_profile_add_location(profile, 0, (uint64_t)i, &line, 1);
  }
}

/* Stack number N is the same in every window. */
static void add(struct xa_profile *profile, unsigned stack, size_t depth, const char *key,
                int64_t number, const int64_t *values) {
  uint32_t locations[DEPTH] = {1 + stack % FUNCTIONS};
  for (size_t i = 1; i < depth; i++) locations[i] = 1 + (uint32_t)rand_r(&stack) % FUNCTIONS;
  struct xa_label label = {.key = xa_profile_intern(profile, key), .number = number};
  xa_profile_add_sample(profile, &(struct xa_sample){locations, depth, &label, 1, values});
}

static void fill(struct xa_profile *profile, int64_t minute) {
  profile->time_ns = (1800000000 + minute * 60) * XA_SECOND;
  profile->duration_ns = 60 * XA_SECOND;
  for (unsigned i = 0; i < 2000; i++) {
    add(profile, i, DEPTH, XA_LABEL_THREAD_ID, 1,
        (int64_t[TYPE_COUNT]){[CALLS] = minute + i, [WALL_TIME] = random()});
  }
  for (unsigned i = 0; i < 200 * 20; i++) {
    add(profile, i / 20, 1, XA_LABEL_LATENCY, 100 << i % 20,
        (int64_t[TYPE_COUNT]){[LATENCIES] = 1 + random() % 1000});
  }
  for (unsigned i = 0; i < 50 * 4; i++) {
    add(profile, i / 4, DEPTH, XA_LABEL_END_TIMESTAMP, profile->time_ns + random(),
        (int64_t[TYPE_COUNT]){[SLOW_CALLS] = random() / 20});
  }
  for (unsigned i = 0; i < 1000; i++) {
    int64_t blocks = i == 7 ? 1 + minute : 10;
    add(profile, 5000 + i, DEPTH, XA_LABEL_AGE, 60,
        (int64_t[TYPE_COUNT]){[LIVE_SAMPLES] = blocks, [LIVE_SIZE] = blocks * 4096});
  }
}

int main(int argc, char **argv) {
  if (argc != 2 && argc != 3) {
    fputs("Usage: make_day DIR [WINDOWS]\n", stderr);
    return 2;
  }
  long windows = argc == 3 ? strtol(argv[2], NULL, 10) : WINDOWS;
  for (int minute = 0; minute < windows; minute++) {
    struct xa_profile *profile = xa_profile_new();
    if (!profile) return 1;
    declare(profile);
    fill(profile, minute);
    struct xa_buffer bytes = {0};
    char path[4096];
    snprintf(path, sizeof path, "%s/%04d.pb.gz", argv[1], minute);
    FILE *file = xa_pprof_encode(profile, &bytes) ? fopen(path, "wb") : NULL;
    if (!file || fwrite(bytes.data, bytes.size, 1, file) != 1 || fclose(file) != 0) {
      perror(path);
      return 1;
    }
    xa_buffer_free(&bytes);
    xa_profile_free(profile);
  }
  return 0;
}
