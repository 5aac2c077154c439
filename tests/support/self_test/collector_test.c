#include <string.h>

#include "tests/support/support.h"

/* Prints the status, or 000 if there was no answer. */
static struct xt_run *start_curl(const char *const *args) {
  return xt_start("curl", .args = xt_join(XT_LIST("-s", "-w", "%{http_code}"), args));
}

static const char *curl(const char *const *args) {
  return xt_wait(start_curl(args))->out;
}

Test(collector, keeps_headers_parameters_and_parts) {
  enum { LARGE = 300000 };
  char *large = memset(xt_alloc(LARGE + 1), 'x', LARGE);
  struct xt_collector *collector = xt_collector(XT_TCP);
  curl(XT_LIST("-H", "X-Key: secret", "-F", "event={};type=application/json", "-F",
               xt_format("large=@%s", xt_temp_file("large.bin", large)), "-F", "last=end",
               xt_format("%s/in?name=a%%20b", collector->url)));

  const struct xt_request *request = xt_request(collector, 0);
  cr_expect_str_eq(request->path, "/in");
  cr_expect_str_eq(xt_header(request, "x-key"), "secret");
  cr_expect_str_eq(xt_parameter(request, "name"), "a b");
  cr_expect_eq(request->part_count, 3);
  cr_expect_str_eq(xt_part(request, "event")->content_type, "application/json");
  cr_expect_str_eq(xt_part(request, "large")->filename, "large.bin");
  cr_expect_eq(xt_part(request, "large")->size, LARGE);
  cr_expect_str_eq(xt_part(request, "last")->data, "end");
}

Test(collector, follows_its_script) {
  struct xt_collector *collector = xt_collector_refusing(XT_TCP);
  cr_expect_str_eq(curl(XT_LIST(collector->url)), "000");
  xt_collector_listen(collector);
  xt_reply_next(collector, .status = 503, .body = "busy ");
  xt_reply_next(collector, .drop = true);
  xt_reply_next(collector, .hang = true);
  cr_expect_str_eq(curl(XT_LIST(collector->url)), "busy 503");
  cr_expect_str_eq(curl(XT_LIST(collector->url)), "000");

  struct xt_run *hanging = start_curl(XT_LIST(collector->url));
  xt_request(collector, 2);
  cr_expect_str_eq(curl(XT_LIST(collector->url)), "200");
  cr_expect(xt_running(hanging));
  xt_collector_release(collector);
  cr_expect_str_eq(xt_wait(hanging)->out, "000");
  cr_expect_eq(xt_request_count(collector), 4);
}

Test(collector, serves_a_unix_socket) {
  const char *path = xt_collector(XT_UNIX)->url + strlen("unix://");
  cr_expect_str_eq(curl(XT_LIST("--unix-socket", path, "http://localhost/")), "200");
}

Test(collector, serves_tls_with_a_certificate_of_its_own) {
  struct xt_collector *collector = xt_collector(XT_TLS);
  cr_expect_str_eq(curl(XT_LIST(collector->url)), "000");
  cr_expect_str_eq(curl(XT_LIST("--cacert", collector->certificate, collector->url)), "200");
}
