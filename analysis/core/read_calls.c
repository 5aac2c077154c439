/* Each function's calls and its histogram of latencies. */
#include <string.h>

#include "analysis/core/reading.h"
#include "base/memory.h"
#include "exporter/profile/names.h"

/* Latencies that agree in this many leading bits share a bucket. That is finer than the agent's
 * own buckets, and bounds a histogram whatever a file holds. */
enum { BUCKET_BITS = 8 };

static void add_calls(const struct xa_profile *profile, const struct xa_sample *sample,
                      struct xa_function_row *function, int64_t calls) {
  const struct xa_label *mode = xa_profile_find_label(profile, sample, XA_LABEL_MODE);
  int64_t *sum = mode ? &function->counted_calls : &function->timed_calls;
  *sum = xa_sum(*sum, calls);
  if (mode && strcmp(xa_profile_text(profile, mode->text), XA_MODE_COUNTED) != 0) {
    function->calls_may_be_short = true;
  }
}

static void add_latency(struct xa_reading *reading, struct xa_function_row *function,
                        struct xa_bucket_row seen) {
  struct xa_analysis *analysis = reading->analysis;
  int spare_bits = XA_MAX(64 - __builtin_clzll((uint64_t)seen.latency_ns | 1) - BUCKET_BITS, 0);
  int64_t key = seen.latency_ns >> spare_bits << spare_bits;
  struct xa_bucket_row *bucket =
      xa_rows_get(&function->buckets, &analysis->arena, XA_KEY(key), sizeof *bucket);
  if (!bucket) return;
  bucket->latency_ns = XA_MAX(bucket->latency_ns, seen.latency_ns);
  bucket->count = xa_sum(bucket->count, seen.count);

  struct xa_window_row *window = reading->window;
  const char *focus = analysis->options.focus;
  if (focus && strcmp(focus, function->name) == 0 &&
      XA_KEEP_ROOM(analysis, window->focus, window->focus_capacity, window->focus_count + 1)) {
    window->focus[window->focus_count++] = seen;
  }
}

void xa_read_calls(struct xa_reading *reading) {
  const struct xa_profile *profile = reading->profile;
  int calls = xa_profile_find_type(profile, XA_TYPE_CALLS);
  int latencies = xa_profile_find_type(profile, XA_TYPE_LATENCY_SAMPLES);
  for (size_t i = 0; i < profile->sample_count; i++) {
    if (!reading->stacks[i]) continue;
    struct xa_sample sample = xa_profile_sample(profile, i);
    struct xa_function_row *leaf = xa_function_of(reading->analysis, reading->stacks[i]->frames[0]);
    if (calls >= 0 && sample.values[calls] > 0) {
      add_calls(profile, &sample, leaf, sample.values[calls]);
    }
    if (latencies >= 0 && sample.values[latencies] > 0) {
      int64_t latency_ns = xa_label_number(profile, &sample, XA_LABEL_LATENCY, 0);
      add_latency(reading, leaf,
                  (struct xa_bucket_row){XA_MAX(latency_ns, 0), sample.values[latencies]});
    }
  }
}
