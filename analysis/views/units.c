#include "analysis/views/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

struct unit {
  const char *name;
  double size;
  double limit; /* The next unit takes over from here, which is where rounding reaches it. */
};

static struct xa_short_text scale(double value, const struct unit *units) {
  const struct unit *unit = units;
  while (fabs(value) / unit->size >= unit->limit && unit->limit > 0) unit++;
  value /= unit->size;
  int decimals = unit == units ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
  struct xa_short_text out;
  snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, unit->name);
  return out;
}

struct xa_short_text xa_format_duration(double nanoseconds) {
  static const struct unit units[] = {{"ns", 1, 999.5},  {"us", 1e3, 999.5},   {"ms", 1e6, 999.5},
                                      {"s", 1e9, 119.5}, {"min", 6e10, 119.5}, {"h", 3.6e12, 0}};
  return scale(nanoseconds, units);
}

struct xa_short_text xa_format_bytes(double bytes) {
  static const struct unit units[] = {{"B", 1, 1023.5},
                                      {"KiB", 0x1p10, 1023.5},
                                      {"MiB", 0x1p20, 1023.5},
                                      {"GiB", 0x1p30, 1023.5},
                                      {"TiB", 0x1p40, 0}};
  return scale(bytes, units);
}

struct xa_short_text xa_format_count(int64_t count) {
  char digits[24];
  int length = snprintf(digits, sizeof digits, "%" PRId64, count);
  struct xa_short_text out = {0};
  char *next = out.text;
  for (int i = 0; i < length; i++) {
    if (i > (count < 0) && (length - i) % 3 == 0) *next++ = ',';
    *next++ = digits[i];
  }
  return out;
}

struct xa_short_text xa_format_value(int64_t value, const char *unit) {
  static const struct unit times[] = {{"nanoseconds", 1, 0},
                                      {"microseconds", 1e3, 0},
                                      {"milliseconds", 1e6, 0},
                                      {"seconds", 1e9, 0}};
  for (size_t i = 0; i < XA_LENGTH(times); i++) {
    if (strcmp(unit, times[i].name) == 0) return xa_format_duration((double)value * times[i].size);
  }
  return strcmp(unit, "bytes") == 0 ? xa_format_bytes((double)value) : xa_format_count(value);
}

const char *xa_plural(int64_t count) {
  return count == 1 ? "" : "s";
}
