/* Whatever decodes must encode, and decode again to tables of the same sizes. */
#include <stdlib.h>

#include "base/memory.h"
#include "exporter/pprof/decode.h"
#include "exporter/pprof/encode.h"

enum { LIMIT = 1 << 20 };

static void check_round_trip(const struct xa_profile *profile) {
  struct xa_buffer bytes = {0};
  struct xa_pprof_error error;
  if (!xa_pprof_encode(profile, &bytes)) abort();
  struct xa_profile *again = xa_pprof_decode(bytes.data, bytes.size, &error);
  if (!again || again->sample_count != profile->sample_count ||
      again->location_count != profile->location_count ||
      again->string_count != profile->string_count) {
    abort();
  }
  xa_profile_free(again);
  xa_buffer_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  struct xa_pprof_error error = {0};
  struct xa_profile *profile = xa_pprof_decode_within(bytes, size, LIMIT, &error);
  if (profile) check_round_trip(profile);
  if (!profile && error.text[0] == '\0') abort();
  xa_profile_free(profile);
  if (xa_memory_used() != 0) abort();
  return 0;
}
