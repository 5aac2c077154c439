#include "sidecar/intake/timestamp.h"

#include <ctype.h>

#include "base/clock.h"

static const char *read_fraction(const char *text, int64_t *ns) {
  if (*text != '.') return text;
  if (!isdigit((unsigned char)*++text)) return NULL;
  for (int64_t weight = XA_SECOND / 10; isdigit((unsigned char)*text); weight /= 10) {
    *ns += (*text++ - '0') * weight;
  }
  return text;
}

bool xa_timestamp_parse(const char *text, int64_t *ns) {
  struct tm fields = {0};
  int64_t fraction = 0;
  text = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
  if (text) text = read_fraction(text, &fraction);
  if (text) text = strptime(text, "%z", &fields);
  if (!text || *text) return false;
  int64_t offset = fields.tm_gmtoff;
  int64_t seconds = timegm(&fields) - offset;
  if (seconds < 0 || seconds >= XA_LATEST_TIME / XA_SECOND) return false;
  *ns = seconds * XA_SECOND + fraction;
  return true;
}
