/* A real `xray-agent serve` on loopback, and a client that can send it anything.
 *
 *   struct xt_sidecar *server = xt_serve(.args = XT_LIST("--max-age", "1s"));
 *   xt_upload_ok(server, .service = "shop");
 *   json_t *list = xt_get_json(server, "/api/profiles");
 */
#pragma once

#include <jansson.h>

#include "tests/support/support.h"

struct xt_sidecar_options {
  const char *const *args;
  const char *const *env;
  const char *data;   /* By default a new folder. */
  const char *listen; /* By default 127.0.0.1:0. */
};

struct xt_sidecar {
  struct xt_run *run;
  const char *url, *data;
  const char *headers; /* Sent with each request but the raw ones. Each line ends with CR LF. */
};

/* Both take fields of struct xt_sidecar_options. The first waits until the server listens; the
 * second expects it to refuse to start. */
#define xt_serve(...) xt_start_sidecar(&(struct xt_sidecar_options){__VA_ARGS__})
#define xt_serve_fails(...) xt_sidecar_refusal(&(struct xt_sidecar_options){__VA_ARGS__})
struct xt_sidecar *xt_start_sidecar(const struct xt_sidecar_options *options);
struct xt_run *xt_sidecar_refusal(const struct xt_sidecar_options *options);

/* Sends SIGTERM and expects a clean exit, which is also when a sanitizer reports leaks. */
void xt_stop_sidecar(struct xt_sidecar *server);

struct xt_answer {
  int status; /* 0 if none came. */
  const char *head, *body;
  size_t size;
};

/* The socket, or -1. */
int xt_connect(const struct xt_sidecar *server);

/* False if the server has closed the connection. */
bool xt_write(int socket, const void *bytes, size_t size);

/* Reads until the server closes its side, then closes ours. */
struct xt_answer xt_read_answer(int socket);

struct xt_answer xt_raw(const struct xt_sidecar *server, const char *request);

/* A request up to its body, with Host and Connection added. `headers` may be "". */
const char *xt_request_head(const struct xt_sidecar *server, const char *method, const char *path,
                            const char *headers);

struct xt_answer xt_get(const struct xt_sidecar *server, const char *path);

/* These fail the test unless the answer is 200. */
json_t *xt_get_json(const struct xt_sidecar *server, const char *path);
struct xt_profiles *xt_get_profile(const struct xt_sidecar *server, const char *path);
size_t xt_stored(const struct xt_sidecar *server, const char *query);

/* The value of the first line of /metrics that starts with `xray_agent_` and `name`. */
int64_t xt_metric(const struct xt_sidecar *server, const char *name);

#define xt_expect_answer(expression, expected, part)                                              \
  do {                                                                                            \
    struct xt_answer xt_got = (expression);                                                       \
    cr_expect(xt_got.status == (expected) && strstr(xt_got.body, part),                           \
              "expected %d with \"%s\", got %d: %s", expected, part, xt_got.status, xt_got.body); \
  } while (0)
