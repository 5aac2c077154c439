#include "sidecar/routes/query.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "exporter/pprof/encode.h"
#include "settings/parse.h"
#include "sidecar/intake/timestamp.h"

/* Unix seconds stay below this until the year 5138, and nanoseconds passed it in 1970. */
#define MOST_SECONDS UINT64_C(100000000000)

static bool parse_time(const char *text, int64_t *ns) {
  uint64_t count;
  int64_t ago;
  if (xa_parse_count(text, &count)) {
    if (count < MOST_SECONDS) count = XA_MIN(count, XA_LATEST_TIME / XA_SECOND) * XA_SECOND;
    *ns = (int64_t)XA_MIN(count, INT64_MAX);
  } else if (text[0] == '-' && xa_parse_duration(text + 1, &ago)) {
    *ns = xa_unix_ns() - ago;
  } else if (!xa_timestamp_parse(text, ns)) {
    return false;
  }
  *ns = XA_MAX(*ns, 1); /* 0 would mean no bound. */
  return true;
}

static bool read_time(const struct xa_incoming *request, const char *name, int64_t *ns,
                      struct xa_fault *fault) {
  const char *text = xa_incoming_parameter(request, name);
  return !text || !*text || parse_time(text, ns) ||
         xa_fail(fault, XA_BAD_REQUEST,
                 "%s must be Unix seconds or nanoseconds, an RFC 3339 time or a time ago such as "
                 "-15m, not '%.60s'",
                 name, text);
}

bool xa_query_selection(const struct xa_incoming *request, struct xa_selection *selection,
                        struct xa_fault *fault) {
  struct xa_identity *who = &selection->identity;
  const struct {
    const char *name, **field;
  } texts[] = {{"service", &who->service}, {"env", &who->env}, {"version", &who->version},
               {"host", &who->host},       {"pid", &who->pid}, {"runtime_id", &who->runtime_id},
               {"type", &selection->type}};
  for (size_t i = 0; i < XA_LENGTH(texts); i++) {
    const char *value = xa_incoming_parameter(request, texts[i].name);
    if (value && *value) *texts[i].field = value;
  }
  int64_t limit = 0;
  bool ok = xa_incoming_count(request, "process", INT64_MAX, &selection->process, fault) &&
            xa_incoming_count(request, "after", INT64_MAX, &selection->after_id, fault) &&
            xa_incoming_count(request, "limit", INT32_MAX, &limit, fault) &&
            read_time(request, "from", &selection->from_ns, fault) &&
            read_time(request, "to", &selection->to_ns, fault);
  if (limit > 0) selection->limit = (size_t)limit;
  return ok && (!selection->to_ns || selection->from_ns <= selection->to_ns ||
                xa_fail(fault, XA_BAD_REQUEST, "the range ends before it starts"));
}

void xa_respond_pprof(struct xa_incoming *request, struct xa_buffer *gzipped, const char *name) {
  char disposition[96];
  snprintf(disposition, sizeof disposition, "attachment; filename=\"%s.pb.gz\"", name);
  xa_respond(request, "application/octet-stream", gzipped);
  if (request->status == XA_OK) xa_respond_header(request, "Content-Disposition", disposition);
}

void xa_respond_profile(struct xa_incoming *request, const struct xa_profile *profile,
                        const char *name) {
  struct xa_buffer gzipped = {0};
  if (!xa_pprof_encode(profile, &gzipped)) gzipped.failed = true;
  xa_respond_pprof(request, &gzipped, name);
}
