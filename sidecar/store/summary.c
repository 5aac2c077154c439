#include "sidecar/store/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WORD = 100 };

static bool fits(const char *text, size_t length, const char *separators) {
  return length <= LONGEST_WORD && strcspn(text, separators) >= length;
}

static void write_totals(const struct xa_profile *profile, struct xa_buffer *out) {
  int64_t sums[XA_MOST_TOTALS] = {0};
  size_t count = XA_MIN(profile->sample_type_count, XA_MOST_TOTALS);
  for (size_t i = 0; i < profile->sample_count; i++) {
    const int64_t *values = xa_profile_sample(profile, i).values;
    for (size_t type = 0; type < count; type++) {
      if (__builtin_add_overflow(sums[type], values[type], &sums[type])) {
        sums[type] = values[type] < 0 ? INT64_MIN : INT64_MAX;
      }
    }
  }
  for (size_t i = 0; i < count; i++) {
    const char *type = xa_profile_text(profile, profile->sample_types[i].type);
    const char *unit = xa_profile_text(profile, profile->sample_types[i].unit);
    if (fits(type, strlen(type), "\n") && fits(unit, strlen(unit), "\n ")) {
      xa_buffer_printf(out, "%" PRId64 " %s %s\n", sums[i], unit, type);
    }
  }
}

static bool is_number(const char *text) {
  size_t length = strlen(text);
  if (length == 0 || length > LONGEST_WORD || strspn(text, "-.0123456789") < length) return false;
  char *end;
  return isfinite(strtod(text, &end)) && !*end;
}

static void write_health(const struct xa_profile *profile, struct xa_buffer *out) {
  for (size_t i = 0, count = 0; i < profile->comment_count && count < XA_MOST_READINGS; i++) {
    const char *comment = xa_profile_text(profile, profile->comments[i]);
    size_t length = strcspn(comment, "=");
    if (comment[length] && fits(comment, length, "\n") && is_number(comment + length + 1)) {
      xa_buffer_printf(out, "%s %.*s\n", comment + length + 1, (int)length, comment);
      count++;
    }
  }
}

bool xa_summarize(const struct xa_profile *profile, struct xa_buffer *totals,
                  struct xa_buffer *health) {
  write_totals(profile, totals);
  write_health(profile, health);
  return xa_buffer_append(totals, "", 0) && xa_buffer_append(health, "", 0);
}

void xa_summary_parse(struct xa_summary *summary, char *totals, char *health) {
  summary->total_count = summary->health_count = 0;
  while (totals && summary->total_count < XA_MOST_TOTALS) {
    char *line = strsep(&totals, "\n");
    const char *value = strsep(&line, " ");
    const char *unit = strsep(&line, " ");
    if (!line) continue;
    summary->totals[summary->total_count++] =
        (struct xa_window_total){.type = line, .unit = unit, .value = strtoll(value, NULL, 10)};
  }
  while (health && summary->health_count < XA_MOST_READINGS) {
    char *line = strsep(&health, "\n");
    const char *value = strsep(&line, " ");
    if (line)
      summary->health[summary->health_count++] = (struct xa_reading){line, strtod(value, NULL)};
  }
}

const struct xa_window_total *xa_summary_total(const struct xa_summary *summary, const char *type) {
  for (size_t i = 0; i < summary->total_count; i++) {
    if (strcmp(summary->totals[i].type, type) == 0) return &summary->totals[i];
  }
  return NULL;
}

const struct xa_reading *xa_summary_reading(const struct xa_summary *summary, const char *key) {
  for (size_t i = 0; i < summary->health_count; i++) {
    if (strcmp(summary->health[i].key, key) == 0) return &summary->health[i];
  }
  return NULL;
}
