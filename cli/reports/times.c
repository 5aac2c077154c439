#include "cli/reports/times.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/macros.h"
#include "settings/parse.h"

static bool from_seconds(int64_t seconds, int64_t *unix_ns) {
  return seconds > 0 && !__builtin_mul_overflow(seconds, XA_SECOND, unix_ns);
}

/* mktime() would take the 31st of February for a day in March. */
static bool is_real_day(const struct tm *fields) {
  struct tm day = {
      .tm_year = fields->tm_year, .tm_mon = fields->tm_mon, .tm_mday = fields->tm_mday};
  timegm(&day);
  return day.tm_mday == fields->tm_mday;
}

static bool parse_date(const char *text, int64_t *unix_ns) {
  static const char *const formats[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                        "%Y-%m-%d %H:%M", "%Y-%m-%d"};
  for (size_t i = 0; i < XA_LENGTH(formats); i++) {
    struct tm fields = {.tm_isdst = -1};
    const char *rest = strptime(text, formats[i], &fields);
    if (!rest) continue;
    if (!is_real_day(&fields)) return false;
    if (!*rest) return from_seconds(mktime(&fields), unix_ns);
    rest = strptime(rest, "%z", &fields);
    long offset = fields.tm_gmtoff;
    return rest && !*rest && from_seconds(timegm(&fields) - offset, unix_ns);
  }
  return false;
}

bool xa_parse_time(const char *text, int64_t now_ns, int64_t *unix_ns) {
  uint64_t seconds;
  if (text[0] == '@') {
    return xa_parse_count(text + 1, &seconds) && from_seconds((int64_t)seconds, unix_ns);
  }
  int64_t ago_ns;
  if (!xa_parse_duration(text, &ago_ns)) return parse_date(text, unix_ns);
  *unix_ns = XA_MAX(now_ns - ago_ns, 1);
  return true;
}

static struct xa_short_text format_local(int64_t unix_ns, const char *format) {
  time_t seconds = (time_t)(unix_ns / XA_SECOND);
  struct tm fields = {0};
  localtime_r(&seconds, &fields);
  struct xa_short_text out = {0};
  strftime(out.text, sizeof out.text, format, &fields);
  return out;
}

struct xa_short_text xa_format_date(int64_t unix_ns) {
  return format_local(unix_ns, "%Y-%m-%d %H:%M:%S");
}

struct xa_short_text xa_format_clock(int64_t unix_ns) {
  struct xa_short_text out = format_local(unix_ns, "%H:%M:%S");
  size_t length = strlen(out.text);
  snprintf(out.text + length, sizeof out.text - length, ".%03d",
           (int)(unix_ns % XA_SECOND / XA_MILLISECOND));
  return out;
}
