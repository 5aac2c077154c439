#include "exporter/backends/destination.h"

#include "tests/support/support.h"

static bool has_arrived(void *collector) {
  return xt_request_count(collector) >= 2;
}

Test(destination, errors_name_the_cause) {
  struct xa_destination destination;
  xt_expect_contains(xa_destination_parse(&destination, "http://host"), "BACKEND=URL");
  xt_expect_contains(xa_destination_parse(&destination, "parca=http://host"), "or pyroscope");
  xt_expect_contains(xa_destination_parse(&destination, "xray="), "host is missing");
}

Test(destination, a_cancelled_send_resumes_and_passes_the_container_on) {
  struct xt_collector *collector = xt_collector(XT_TCP);
  xt_reply_next(collector, .status = 202);
  xt_reply_next(collector, .hang = true);
  struct xa_destination destination;
  cr_assert_null(xa_destination_parse(&destination, xt_format("Datadog=%s", collector->url)));
  struct xa_parcel parcel = {.count = 2, .content_type = "text/plain"};
  xa_buffer_printf(&parcel.bodies[0], "first");
  xa_buffer_printf(&parcel.bodies[1], "second");
  struct xa_container container = {.id = "abc\r\nForged: 1", .entity_id = "in-7"};
  struct xa_http http = {0};

  struct xa_request request = xa_parcel_next_request(&parcel, &container);
  struct xa_reply reply = xa_destination_post(&destination, &http, &request, NULL, NULL);
  cr_expect_eq(reply.outcome, XA_OUTCOME_SENT);
  parcel.sent++;
  request = xa_parcel_next_request(&parcel, &container);
  reply = xa_destination_post(&destination, &http, &request, has_arrived, collector);
  cr_expect_eq(reply.outcome, XA_OUTCOME_RETRY);
  reply = xa_destination_post(&destination, &http, &request, NULL, NULL);
  cr_expect_eq(reply.outcome, XA_OUTCOME_SENT);
  const struct xt_request *last = xt_request(collector, 2);
  cr_expect_str_eq(last->body, "second");
  cr_expect_str_eq(xt_header(last, "Datadog-Container-ID"), "abc");
  cr_expect_str_eq(xt_header(last, "Datadog-Entity-ID"), "in-7");
  cr_expect_null(xt_header(last, "Forged"));

  xa_http_close(&http);
  xa_parcel_free(&parcel);
  xa_destination_free(&destination);
}
