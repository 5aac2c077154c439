/* Who is let in, and the limits on what they may send. */
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/sidecar/support/upload.h"

#define TOKEN "0123456789abcdef"
#define INTAKE "/profiling/v1/input"

static int status_for_host(const struct xt_sidecar *server, const char *host) {
  return xt_raw(server, xt_format("GET /api/profiles HTTP/1.0\r\nHost: %s\r\n\r\n", host)).status;
}

static struct xt_answer get_with(const struct xt_sidecar *server, const char *path,
                                 const char *header) {
  return xt_raw(server, xt_request_head(server, "GET", path, xt_format("%s\r\n", header)));
}

Test(guards, loopback_answers_only_to_loopback_names) {
  struct xt_sidecar *server = xt_serve(0);
  for (const char *const *host = XT_LIST("localhost", "LOCALHOST:1", "127.0.0.2:8126", "[::1]:80");
       *host; host++) {
    cr_expect_eq(status_for_host(server, *host), 200, "%s", *host);
  }
  for (const char *const *host = XT_LIST("other.test", "localhost.other.test", "127.0.0.1.test",
                                         "localhost:1@other.test", "[::1", "[::2]", "0.0.0.0");
       *host; host++) {
    cr_expect_eq(status_for_host(server, *host), 403, "%s", *host);
  }
  xt_stop_sidecar(server);
}

Test(guards, another_sites_page_cannot_upload) {
  struct xt_sidecar *server = xt_serve(0);
  xt_expect_answer(xt_upload(server, .headers = "Origin: https://other.test\r\n"), 403, "sites");
  xt_expect_answer(xt_upload(server, .headers = "Origin: null\r\n"), 403, "sites");
  cr_expect_eq(xt_stored(server, ""), 0);
  xt_upload_ok(server, .headers = "Origin: http://localhost\r\n");
  xt_stop_sidecar(server);
}

/* It refuses before it binds, so nothing is ever opened to the network here. */
Test(guards, an_address_beyond_loopback_needs_a_good_token) {
  xt_expect_contains(xt_serve_fails(.listen = "0.0.0.0:0")->err, "needs a token");
  xt_expect_contains(xt_serve_fails(.listen = "[::]:0", .args = XT_LIST("--trust-loopback"))->err,
                     "needs a token");
  xt_expect_contains(xt_serve_fails(.env = XT_LIST("XRAY_AGENT_TOKEN=short"))->err, "16 to 256");
  xt_expect_contains(xt_serve_fails(.args = XT_LIST("--token-file", xt_temp_file("t", "\n")))->err,
                     "must hold a secret");
}

Test(guards, a_token_guards_all_but_the_health_checks) {
  struct xt_sidecar *server =
      xt_serve(.args = XT_LIST("--token-file", xt_temp_file("token", TOKEN "\n")));
  for (const char *const *path = XT_LIST("/", "/metrics", "/api/profiles", "/api/profiles/1",
                                         "/debug/pprof/heap", "/healthz/../metrics", "/nothing");
       *path; path++) {
    xt_expect_answer(xt_get(server, *path), 401, "token");
  }
  xt_expect_answer(xt_upload(server, 0), 401, "token");
  xt_expect_answer(xt_get(server, "/healthz"), 200, "ok");
  xt_expect_answer(xt_get(server, "/readyz"), 200, "ok");

  for (const char *const *header = XT_LIST("Authorization: Bearer " TOKEN, "DD-API-KEY: " TOKEN,
                                           "Authorization: Basic eDowMTIzNDU2Nzg5YWJjZGVm",
                                           "Cookie: xray_agent_token=" TOKEN);
       *header; header++) {
    cr_expect_eq(get_with(server, "/metrics", *header).status, 200, "%s", *header);
  }
  for (const char *const *header =
           XT_LIST("Authorization: Bearer 0123456789abcdeF", "Authorization: Bearer " TOKEN "0",
                   "Authorization: Bearer 0123", "Authorization: Basic ?", "DD-API-KEY:");
       *header; header++) {
    cr_expect_eq(get_with(server, "/metrics", *header).status, 401, "%s", *header);
  }
  cr_expect_eq(xt_stored(server, "token=" TOKEN), 0);
  xt_stop_sidecar(server);
  cr_expect_null(strstr(xt_describe(server->run), TOKEN));
}

Test(guards, a_browser_trades_the_token_in_its_address_for_a_cookie) {
  struct xt_sidecar *server = xt_serve(.env = XT_LIST("XRAY_AGENT_TOKEN=" TOKEN));
  struct xt_answer answer =
      get_with(server, "/api/profiles?service=a%26b&token=" TOKEN "&limit=1", "Accept: text/html");
  cr_expect_eq(answer.status, 303);
  xt_expect_contains(answer.head, "Location: /api/profiles?service=a%26b&limit=1\r\n");
  xt_expect_contains(answer.head, "Set-Cookie: xray_agent_token=" TOKEN "; Path=/; HttpOnly");
  answer = get_with(server, "/api/profiles?token=wrong", "Accept: text/html");
  cr_expect_eq(answer.status, 401);
  xt_expect_contains(answer.head, "WWW-Authenticate: Basic");
  xt_stop_sidecar(server);
}

Test(guards, trusted_loopback_asks_for_no_token_but_still_checks_the_host) {
  struct xt_sidecar *server =
      xt_serve(.args = XT_LIST("--trust-loopback"), .env = XT_LIST("XRAY_AGENT_TOKEN=" TOKEN));
  xt_upload_ok(server, 0);
  cr_expect_eq(status_for_host(server, "other.test"), 403);
  xt_stop_sidecar(server);
}

Test(guards, wrong_paths_methods_and_syntax_get_a_4xx) {
  struct xt_sidecar *server = xt_serve(0);
  xt_expect_answer(xt_get(server, "/no/%ff/thing"), 404, "nothing at");
  xt_expect_answer(xt_get(server, INTAKE), 405, "only POST");
  xt_expect_answer(xt_raw(server, xt_request_head(server, "DELETE", "/metrics", "")), 405, "GET");
  xt_expect_answer(get_with(server, "/healthz", "Content-Length: 5"), 400, "body");
  cr_expect_eq(xt_raw(server, xt_request_head(server, "HEAD", "/healthz", "")).status, 200);
  cr_expect_eq(get_with(server, "/healthz", xt_format("X: %40000d", 1)).status, 431);
  cr_expect_eq(get_with(server, "/healthz", "Content-Length: x").status, 400);
  const char *chunked = xt_request_head(server, "POST", INTAKE, "Transfer-Encoding: chunked\r\n");
  cr_expect_eq(xt_raw(server, xt_format("%sxyz\r\n", chunked)).status, 400);
  xt_stop_sidecar(server);
}

Test(guards, an_oversized_body_is_refused_before_it_has_all_come) {
  struct xt_sidecar *server = xt_serve(0);
  for (const char *const *more = XT_LIST("", "Expect: 100-continue\r\n"); *more; more++) {
    const char *headers = xt_format("Content-Length: 16777217\r\n%s", *more);
    xt_expect_answer(xt_raw(server, xt_request_head(server, "POST", INTAKE, headers)), 413,
                     "16 MiB");
  }

  const char *head = xt_request_head(server, "POST", INTAKE, "Transfer-Encoding: chunked\r\n");
  const char *chunk = xt_format("100000\r\n%1048576s\r\n", "");
  int socket = xt_connect(server);
  xt_write(socket, head, strlen(head));
  for (int i = 0; i < 18; i++) xt_write(socket, chunk, strlen(chunk));
  xt_expect_answer(xt_read_answer(socket), 413, "16 MiB");
  xt_wait_until(xt_metric(server, "memory_bytes") < 1 << 20);
  xt_stop_sidecar(server);
}

Test(guards, a_body_that_is_cut_short_is_not_stored) {
  struct xt_sidecar *server = xt_serve(0);
  struct xt_bytes body = xt_form(XT_PARTS({"event", xt_event(0)}, {"profile.pprof", xt_pprof(0)}));
  const char *head = xt_request_head(
      server, "POST", INTAKE, xt_format(XT_FORM_TYPE "Content-Length: %zu\r\n", body.size + 1));
  int socket = xt_connect(server);
  xt_write(socket, head, strlen(head));
  xt_write(socket, body.data, body.size);
  shutdown(socket, SHUT_WR);
  cr_expect_eq(xt_read_answer(socket).status, 400);
  cr_expect_eq(xt_stored(server, ""), 0);
  xt_stop_sidecar(server);
}

Test(guards, a_trickle_gets_a_408_and_holds_up_nobody) {
  struct xt_sidecar *server = xt_serve(.args = XT_LIST("--request-timeout", "2s"));
  const char *starts[] = {"GET /healthz HTTP/1.1\r\nX: ",
                          xt_request_head(server, "POST", INTAKE, "Content-Length: 999999\r\n")};
  int silent = xt_connect(server);
  int sockets[XA_LENGTH(starts)];
  for (size_t i = 0; i < XA_LENGTH(starts); i++) {
    sockets[i] = xt_connect(server);
    xt_write(sockets[i], starts[i], strlen(starts[i]));
  }
  xt_upload_ok(server, 0);
  for (size_t i = 0; i < XA_LENGTH(starts); i++) {
    struct pollfd answered = {.fd = sockets[i], .events = POLLIN};
    xt_wait_until(poll(&answered, 1, 50) == 1 || !xt_write(sockets[i], "x", 1));
    xt_expect_answer(xt_read_answer(sockets[i]), 408, "within 2 s");
  }
  char byte;
  cr_expect_eq(read(silent, &byte, 1), 0);
  xt_stop_sidecar(server);
}

Test(guards, bad_flags_are_named) {
  const char *const cases[][3] = {
      {"--listen", "8126", "HOST:PORT"},
      {"--listen", "127.0.0.1:70000", "HOST:PORT"},
      {"--max-size", "12", "--max-size"},
      {"--max-age", "soon", "--max-age"},
      {"--tag", "a:b,c:d", "KEY:VALUE"},
      {"--forward", "parca=http://127.0.0.1:1", "xray, datadog or pyroscope"},
      {"--forward", "xray=http://127.0.0.1:1,key=1", "no option 'key'"},
      {"--forward", "datadog=http://127.0.0.1:1,api-key-env=UNSET", "UNSET must hold"},
      {"--forward", "pyroscope=http://127.0.0.1:1,api-key-env=HOME", "takes no API key"},
  };
  for (size_t i = 0; i < XA_LENGTH(cases); i++) {
    struct xt_run *run = xt_serve_fails(.args = XT_LIST(cases[i][0], cases[i][1]));
    cr_expect_eq(run->status, 2);
    xt_expect_contains(run->err, cases[i][2]);
  }
}
