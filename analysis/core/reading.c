#include "analysis/core/reading.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int64_t xa_label_number(const struct xa_profile *profile, const struct xa_sample *sample,
                        const char *key, int64_t fallback) {
  const struct xa_label *label = xa_profile_find_label(profile, sample, key);
  return label && !label->text ? label->number : fallback;
}

int64_t xa_comment_number(const struct xa_profile *profile, const char *key) {
  const char *text = xa_profile_find_comment(profile, key);
  if (!text) return -1;
  char *end;
  int64_t number = strtoll(text, &end, 10);
  return end == text || number < 0 ? -1 : number;
}

const char *xa_label_as_text(const struct xa_profile *profile, const struct xa_label *label,
                             struct xa_digits *digits) {
  if (label->text) return xa_profile_text(profile, label->text);
  /* Unsigned, as span ids use all 64 bits. */
  snprintf(digits->text, sizeof digits->text, "%" PRIu64, (uint64_t)label->number);
  return digits->text;
}
