/* Health checks, and metrics in Prometheus's text format. */
#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#include "base/memory.h"
#include "base/version.h"
#include "sidecar/routes/routes.h"

#define PREFIX "xray_agent_"

static void say_alive(struct xa_incoming *request) {
  xa_respond_static(request, "text/plain", "ok\n", 3);
}

/* A dead destination does not count: its queue is there to ride that out. */
static void say_ready(struct xa_incoming *request) {
  const struct xa_services *services = request->context;
  if (xa_store_status(services->store).writable) {
    say_alive(request);
  } else {
    xa_respond_fault(request,
                     &(struct xa_fault){XA_UNAVAILABLE, "cannot write to the data folder"});
  }
}

static void introduce(struct xa_buffer *out, const char *name, const char *help) {
  xa_buffer_printf(out, "# HELP " PREFIX "%s %s.\n# TYPE " PREFIX "%s %s\n", name, help, name,
                   strstr(name, "_total") ? "counter" : "gauge");
}

static void write_metric(struct xa_buffer *out, const char *name, const char *help, int64_t value) {
  introduce(out, name, help);
  xa_buffer_printf(out, PREFIX "%s %" PRId64 "\n", name, value);
}

static void write_store(struct xa_buffer *out, struct xa_services *services) {
  struct xa_store_status store = xa_store_status(services->store);
  write_metric(out, "uploads_accepted_total", "Uploads stored", (int64_t)services->accepted);
  write_metric(out, "uploads_accepted_bytes_total", "Their size",
               (int64_t)services->accepted_bytes);
  write_metric(out, "uploads_repeated_total", "Uploads that were stored already",
               (int64_t)services->repeated);
  write_metric(out, "uploads_rejected_total", "Uploads that arrived whole and were not stored",
               (int64_t)services->rejected);
  write_metric(out, "store_bytes", "Room in use in the database", store.bytes);
  write_metric(out, "store_writable", "Whether the last write succeeded", store.writable);
  write_metric(out, "store_expired_total", "Uploads dropped for --max-age", store.expired);
  write_metric(out, "store_evicted_total", "Uploads dropped for --max-size", store.evicted);
  write_metric(out, "memory_bytes", "Memory counted against --max-memory",
               (int64_t)xa_memory_used());
}

static void write_replies(struct xa_buffer *out, const struct xa_server *server) {
  introduce(out, "http_responses_total", "Responses by status");
  for (int status = 0; status < XA_STATUS_LIMIT; status++) {
    uint64_t count = xa_server_replies(server, status);
    if (count == 0) continue;
    xa_buffer_printf(out, PREFIX "http_responses_total{code=\"%d\"} %" PRIu64 "\n", status, count);
  }
}

static void write_label_value(struct xa_buffer *out, const char *text) {
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') xa_buffer_append(out, "\\", 1);
    xa_buffer_append(out, text, 1);
  }
}

static void write_forwarders(struct xa_buffer *out, struct xa_forwarder *const *forwarders) {
  static const char *const rows[][2] = {
      {"forward_waiting", "Uploads in the queue"},
      {"forward_sent_total", "Uploads delivered"},
      {"forward_refused_total", "Uploads that the destination refused for good"},
      {"forward_skipped_total", "Uploads with nothing that the destination takes"},
      {"forward_dropped_total", "Uploads that retention dropped unsent"},
      {"forward_failures_total", "Attempts that failed and were to be repeated"},
      {"forward_failing", "Whether the last attempt failed"},
  };
  struct xa_forwarder_status statuses[XA_MOST_FORWARDERS];
  size_t count = 0;
  for (; forwarders[count]; count++) statuses[count] = xa_forwarder_status(forwarders[count]);
  for (size_t row = 0; row < XA_LENGTH(rows) && count > 0; row++) {
    introduce(out, rows[row][0], rows[row][1]);
    for (const struct xa_forwarder_status *each = statuses; each < statuses + count; each++) {
      const int64_t values[XA_LENGTH(rows)] = {
          each->queue.waiting, each->queue.sent,        each->queue.refused, each->queue.skipped,
          each->queue.dropped, (int64_t)each->failures, each->failing};
      xa_buffer_printf(out, PREFIX "%s{destination=\"", rows[row][0]);
      write_label_value(out, each->name);
      xa_buffer_printf(out, "\"} %" PRId64 "\n", values[row]);
    }
  }
}

static void report_metrics(struct xa_incoming *request) {
  struct xa_services *services = request->context;
  struct xa_buffer out = {0};
  introduce(&out, "build_info", "The server's release");
  xa_buffer_printf(&out, PREFIX "build_info{version=\"" XA_VERSION "\"} 1\n");
  write_store(&out, services);
  write_replies(&out, services->server);
  write_forwarders(&out, services->forwarders);
  xa_respond(request, "text/plain; version=0.0.4; charset=utf-8", &out);
}

const struct xa_route xa_monitoring_routes[] = {
    {.method = "GET", .path = "/healthz", .handle = say_alive, .is_public = true},
    {.method = "GET", .path = "/readyz", .handle = say_ready, .is_public = true},
    {.method = "GET", .path = "/metrics", .handle = report_metrics},
    {0},
};
