#include "exporter/upload/trouble.h"

#include "base/clock.h"

#define QUIET_TIME (3600 * XA_SECOND)

enum xa_log_level xa_trouble_failed(struct xa_trouble *trouble, int code, int64_t now_ns) {
  trouble->failing = true;
  size_t i = 0;
  while (i < trouble->count && trouble->causes[i].code != code) i++;
  if (i == XA_TROUBLE_MOST_CAUSES) return XA_LOG_DEBUG;
  struct xa_cause *cause = &trouble->causes[i];
  if (i == trouble->count) {
    trouble->count++;
  } else if (!cause->ended || now_ns - cause->warned_ns < QUIET_TIME) {
    return XA_LOG_DEBUG;
  }
  *cause = (struct xa_cause){.code = code, .warned_ns = now_ns};
  return XA_LOG_WARN;
}

bool xa_trouble_succeeded(struct xa_trouble *trouble) {
  bool was_failing = trouble->failing;
  trouble->failing = false;
  for (size_t i = 0; i < trouble->count; i++) trouble->causes[i].ended = true;
  return was_failing;
}
