#include "tests/sidecar/support/server.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buffer.h"

static struct xt_run *launch(const struct xt_sidecar_options *options, const char *data) {
  const char *listen = options->listen ? options->listen : "127.0.0.1:0";
  return xt_start(
      "cli/xray-agent", .env = options->env,
      .time_limit_ns = 4 * XT_PATIENCE, /* It outlives many waits, each of which may be long. */
      .args = xt_join(XT_LIST("serve", "--listen", listen, "--data", data), options->args));
}

struct xt_sidecar *xt_start_sidecar(const struct xt_sidecar_options *options) {
  struct xt_sidecar *server = xt_alloc(sizeof *server);
  server->data = options->data ? options->data : xt_temp_dir();
  server->headers = "";
  server->run = launch(options, server->data);
  const char *url = xt_wait_for_output(server->run, "Listening on ");
  server->url = xt_format("%.*s", (int)strcspn(url, "\n"), url);
  return server;
}

struct xt_run *xt_sidecar_refusal(const struct xt_sidecar_options *options) {
  struct xt_run *run = xt_wait(launch(options, options->data ? options->data : xt_temp_dir()));
  cr_assert(run->status == 1 || run->status == 2, "%s", xt_describe(run));
  return run;
}

void xt_stop_sidecar(struct xt_sidecar *server) {
  xt_succeeded(xt_stop(server->run, SIGTERM));
}

int xt_connect(const struct xt_sidecar *server) {
  struct sockaddr_un file = {.sun_family = AF_UNIX};
  struct sockaddr_in port = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  bool is_file = sscanf(server->url, "unix://%107s", file.sun_path) == 1;
  port.sin_port = htons((uint16_t)strtoul(strrchr(server->url, ':') + 1, NULL, 10));
  int fd = socket(is_file ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  cr_assert_geq(fd, 0);
  struct timeval patience = {.tv_sec = XT_PATIENCE / XA_SECOND};
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (is_file ? connect(fd, (struct sockaddr *)&file, sizeof file) == 0
              : connect(fd, (struct sockaddr *)&port, sizeof port) == 0) {
    return fd;
  }
  close(fd);
  return -1;
}

bool xt_write(int socket, const void *bytes, size_t size) {
  return send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

struct xt_answer xt_read_answer(int socket) {
  struct xa_buffer text = {0};
  char block[16384];
  for (ssize_t size; (size = read(socket, block, sizeof block)) > 0;) {
    xa_buffer_append(&text, block, (size_t)size);
  }
  close(socket);
  char *head = xt_alloc(text.size + 1);
  if (text.size) memcpy(head, text.data, text.size);
  struct xt_answer answer = {.head = head, .body = ""};
  char *gap = strstr(head, "\r\n\r\n");
  if (gap) {
    gap[2] = '\0';
    answer.status = (int)strtol(head + strlen("HTTP/1.1 "), NULL, 10);
    answer.body = gap + 4;
    answer.size = text.size - (size_t)(answer.body - head);
  }
  xa_buffer_free(&text);
  return answer;
}

struct xt_answer xt_raw(const struct xt_sidecar *server, const char *request) {
  int socket = xt_connect(server);
  xt_write(socket, request, strlen(request));
  return xt_read_answer(socket);
}

const char *xt_request_head(const struct xt_sidecar *server, const char *method, const char *path,
                            const char *headers) {
  return xt_format("%s %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n%s%s\r\n", method,
                   path, server->headers, headers);
}

struct xt_answer xt_get(const struct xt_sidecar *server, const char *path) {
  return xt_raw(server, xt_request_head(server, "GET", path, ""));
}

static struct xt_answer get_ok(const struct xt_sidecar *server, const char *path) {
  struct xt_answer answer = xt_get(server, path);
  cr_assert_eq(answer.status, 200, "%s gave %d: %s", path, answer.status, answer.body);
  return answer;
}

json_t *xt_get_json(const struct xt_sidecar *server, const char *path) {
  const char *body = get_ok(server, path).body;
  json_t *json = json_loads(body, 0, NULL);
  cr_assert_not_null(json, "not JSON: %s", body);
  return xt_keep(json);
}

struct xt_profiles *xt_get_profile(const struct xt_sidecar *server, const char *path) {
  struct xt_answer answer = get_ok(server, path);
  cr_assert(answer.size > 2 && memcmp(answer.body, "\x1f\x8b", 2) == 0, "%s is not gzip", path);
  struct xt_profiles *profiles = xt_alloc(sizeof *profiles);
  xt_profiles_add(profiles, answer.body, answer.size);
  return profiles;
}

size_t xt_stored(const struct xt_sidecar *server, const char *query) {
  json_t *list = xt_get_json(server, xt_format("/api/profiles?%s", query));
  return json_array_size(json_object_get(list, "profiles"));
}

int64_t xt_metric(const struct xt_sidecar *server, const char *name) {
  const char *metrics = get_ok(server, "/metrics").body;
  const char *line = strstr(metrics, xt_format("\nxray_agent_%s", name));
  cr_assert_not_null(line, "no %s in:\n%s", name, metrics);
  return strtoll(strchr(line, ' '), NULL, 10);
}
