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

void xa_trouble_report_upload(struct xa_trouble *trouble, const struct xa_destination *destination,
                              const struct xa_reply *reply) {
  enum xa_log_level level = xa_trouble_failed(trouble, reply->cause, xa_monotonic_ns());
  if (reply->unreachable && destination->is_default) {
    xa_log(level,
           "no collector listens at %s: start one with `xray-agent serve`, name one with "
           "PROFILING_URL, or write files with PROFILING_OUTPUT_DIR",
           destination->address.name);
  } else {
    xa_log(level, "cannot upload to %s: %s%s", destination->address.name, reply->message,
           reply->outcome == XA_OUTCOME_REFUSED ? "; the profile is dropped" : "");
  }
}

bool xa_trouble_succeeded(struct xa_trouble *trouble) {
  bool was_failing = trouble->failing;
  trouble->failing = false;
  for (size_t i = 0; i < trouble->count; i++) trouble->causes[i].ended = true;
  return was_failing;
}
