/* What a window costs in CPU time: to fill, to name, to encode, and to decode again.
 * Stacks are 10 to 30 frames deep, over real addresses in this program and its libc.
 *
 *   export STACKS...     (one window, and one line, for each) */
#include <stdio.h>
#include <stdlib.h>

#include "agent/window/window.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "exporter/pprof/decode.h"
#include "exporter/pprof/encode.h"
#include "exporter/profile/names.h"

enum { SITES = 10000, SHALLOWEST = 10, DEEPEST = 30, BRANCHES = 4, THREADS = 4, MIB = 1 << 20 };

static xa_frame sites[SITES];

static void choose_sites(void) {
  const struct xa_module *modules[] = {xa_module_executable(), xa_module_at((uintptr_t)qsort)};
  for (size_t i = 0; i < SITES; i++) {
    const struct xa_module *module = modules[i % XA_LENGTH(modules)];
    uintptr_t address = module->code_address + (xa_hash_mix(1, i) % module->code_size);
    sites[i] = xa_frame_in(module, module->bias + address);
  }
}

static void declare_types(struct xa_window *window) {
  static const char *const types[] = {
      XA_TYPE_CALLS,         XA_TYPE_WALL_TIME,  XA_TYPE_LATENCY_SAMPLES,   XA_TYPE_SLOW_CALLS,
      XA_TYPE_ALLOC_SAMPLES, XA_TYPE_ALLOC_SIZE, XA_TYPE_HEAP_LIVE_SAMPLES, XA_TYPE_HEAP_LIVE_SIZE};
  for (size_t i = 0; i < XA_LENGTH(types); i++) xa_window_declare(window, types[i], "count");
}

/* The digits of `number` choose a path through a call tree, so that every stack is distinct. */
static void add_stack(struct xa_window *window, uint64_t number) {
  static const char *const threads[THREADS] = {"main", "worker", "io", "timer"};
  uint64_t random = xa_hash_mix(2, number);
  size_t depth = SHALLOWEST + (random % (DEEPEST - SHALLOWEST + 1));
  uint32_t stack[DEEPEST];
  uint64_t path = 0;
  for (size_t i = 0; i < depth; i++, number /= BRANCHES) {
    path = xa_hash_mix(path, 1 + (number % BRANCHES));
    stack[depth - 1 - i] = xa_window_instruction(window, sites[path % SITES]);
  }
  struct xa_window_label thread = {.key = XA_LABEL_THREAD_NAME, .text = threads[random % THREADS]};
  struct xa_window_sample sample = {
      .locations = stack,
      .location_count = depth,
      .labels = &thread,
      .label_count = 1,
      .values = {1 + (int64_t)(random >> 54), (int64_t)(random >> 36)},
  };
  xa_window_add(window, &sample);
}

/* CPU seconds since the last call. */
static double lap(void) {
  static int64_t last;
  int64_t before = last;
  last = xa_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  return (double)(last - before) / XA_SECOND;
}

static bool measure(uint64_t stacks) {
  lap();
  struct xa_window *window = xa_window_open();
  if (!window) return false;
  declare_types(window);
  for (uint64_t i = 0; i < stacks; i++) add_stack(window, i);
  double fill = lap();
  struct xa_profile *profile = xa_window_finish(window);
  double name = lap();
  struct xa_buffer bytes = {0};
  bool encoded = xa_pprof_encode(profile, &bytes);
  double encode = lap();
  double memory = (double)xa_memory_used() / MIB;
  xa_profile_free(profile);

  lap();
  struct xa_pprof_error error;
  profile = encoded ? xa_pprof_decode(bytes.data, bytes.size, &error) : NULL;
  if (profile) {
    printf("stacks=%zu fill=%.4f name=%.4f encode=%.4f decode=%.4f gzip_mib=%.2f held_mib=%.1f\n",
           profile->sample_count, fill, name, encode, lap(), (double)bytes.size / MIB, memory);
  }
  bool succeeded = profile != NULL;
  xa_profile_free(profile);
  xa_buffer_free(&bytes);
  return succeeded;
}

int main(int argc, char **argv) {
  choose_sites();
  for (int i = 1; i < argc; i++) {
    if (!measure(strtoull(argv[i], NULL, 10))) return 1;
  }
  return 0;
}
