/* Profiles from `xray-agent serve`: its list, then each one in turn over the same connection. */
#include <curl/curl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/version.h"
#include "cli/input/input.h"
#include "exporter/http/address.h"
#include "exporter/pprof/decode.h"

enum { CONNECT_SECONDS = 10, SILENT_SECONDS = 60, MOST_PROFILES = 100000 };

struct client {
  struct xa_input *input;
  struct xa_address address;
  CURL *curl;
  struct xa_buffer body;
  bool is_unreachable;
};

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
  struct xa_buffer *body = context;
  size *= count;
  if (body->size + size > XA_PPROF_SIZE_LIMIT) return 0;
  return xa_buffer_append(body, bytes, size) ? size : 0;
}

static void configure(struct client *client) {
  CURL *curl = client->curl;
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "xray-agent/" XA_VERSION);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &client->body);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
  curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, client->address.socket_path);
  if (client->address.local) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  const char *token = getenv("XRAY_AGENT_TOKEN");
  if (client->address.basic_auth) {
    curl_easy_setopt(curl, CURLOPT_USERPWD, client->address.basic_auth);
  } else if (token && *token) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
  }
}

static json_t *body_as_json(const struct client *client) {
  return client->body.data ? json_loadb(client->body.data, client->body.size, 0, NULL) : NULL;
}

static const char *text_in(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static void explain_status(struct client *client, const char *name, long status) {
  json_t *answer = body_as_json(client);
  const char *reason = text_in(answer, "error");
  char text[512];
  snprintf(text, sizeof text, "HTTP %ld%s%.300s%s", status, reason ? ": " : "",
           reason ? reason : "", status == 401 ? " (set XRAY_AGENT_TOKEN)" : "");
  json_decref(answer);
  xa_input_fail(client->input, name, text);
}

/* Leaves the answer in `client->body`. `name` is for messages. */
static bool get(struct client *client, const char *name, const struct xa_buffer *url) {
  xa_buffer_free(&client->body);
  curl_easy_setopt(client->curl, CURLOPT_URL, url->data);
  CURLcode result = url->failed ? CURLE_OUT_OF_MEMORY : curl_easy_perform(client->curl);
  long status = 0;
  curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
  if (result == CURLE_WRITE_ERROR) {
    xa_input_fail(client->input, name, "the answer is too large");
  } else if (result != CURLE_OK) {
    xa_input_fail(client->input, name, curl_easy_strerror(result));
    client->is_unreachable = true;
  } else if (status != 200) {
    explain_status(client, name, status);
  }
  return result == CURLE_OK && status == 200;
}

static void download(struct client *client, const char *name, const struct xa_buffer *url,
                     const struct xa_profile_origin *origin) {
  if (!get(client, name, url)) return;
  struct xa_pprof_error error;
  struct xa_profile *profile = xa_pprof_decode(client->body.data, client->body.size, &error);
  if (profile) {
    xa_input_take(client->input, profile, origin);
  } else {
    xa_input_fail(client->input, name, error.text);
  }
}

static void download_listed(struct client *client, const json_t *entry) {
  json_int_t id = json_integer_value(json_object_get(entry, "id"));
  struct xa_buffer url = {0};
  xa_buffer_printf(&url, "%s/api/profiles/%" JSON_INTEGER_FORMAT, client->address.url, id);
  char name[512];
  snprintf(name, sizeof name, "%.400s, profile %" JSON_INTEGER_FORMAT, client->address.name, id);
  download(client, name, &url,
           &(struct xa_profile_origin){.service = text_in(entry, "service"),
                                       .version = text_in(entry, "version"),
                                       .runtime_id = text_in(entry, "runtime_id")});
  xa_buffer_free(&url);
}

static void add_filters(struct client *client, struct xa_buffer *url) {
  const struct xa_analysis_options *options = client->input->options;
  char *service = options->service ? curl_easy_escape(client->curl, options->service, 0) : NULL;
  if (service) xa_buffer_printf(url, "&service=%s", service);
  curl_free(service);
  if (options->from_ns) xa_buffer_printf(url, "&from=%" PRId64, options->from_ns);
  if (options->to_ns) xa_buffer_printf(url, "&to=%" PRId64, options->to_ns);
}

static void download_all(struct client *client, const char *query) {
  struct xa_buffer url = {0};
  xa_buffer_printf(&url, "%s/api/profiles?%s", client->address.url, query);
  if (!strstr(query, "limit=")) {
    xa_buffer_printf(&url, "%slimit=%d", *query ? "&" : "", MOST_PROFILES);
  }
  add_filters(client, &url);
  bool answered = get(client, client->address.name, &url);
  xa_buffer_free(&url);
  if (!answered) return;

  json_t *list = body_as_json(client);
  json_t *profiles = json_object_get(list, "profiles");
  if (!json_is_array(profiles)) {
    xa_input_fail(client->input, client->address.name, "not an xray-agent server");
  } else if (json_is_true(json_object_get(list, "truncated")) && !strstr(query, "limit=")) {
    xa_input_fail(client->input, client->address.name,
                  "too many profiles, so only the newest are read; use --since or --service");
  }
  size_t count = json_array_size(profiles);
  for (size_t i = 0; i < count && !client->is_unreachable; i++) {
    xa_progress_show(&client->input->progress, i, count);
    download_listed(client, json_array_get(profiles, i));
  }
  json_decref(list);
}

static void read_address(struct client *client, const char *query) {
  configure(client);
  const char *url = client->address.url;
  if (strstr(url, "/debug/pprof/") || strstr(url, "/api/profiles/")) {
    struct xa_buffer whole = {0};
    xa_buffer_printf(&whole, "%s?%s", url, query);
    download(client, client->address.name, &whole, NULL);
    xa_buffer_free(&whole);
  } else {
    download_all(client, query);
  }
}

void xa_input_read_server(struct xa_input *input, const char *url) {
  struct client client = {.input = input, .curl = curl_easy_init()};
  char *base = xa_strdup(url);
  const char *error = "out of memory";
  if (base && client.curl) {
    base[strcspn(base, "#")] = '\0';
    char *query = strchrnul(base, '?');
    if (*query) *query++ = '\0';
    error = xa_address_parse(&client.address, base);
    if (!error) {
      read_address(&client, query);
      xa_address_free(&client.address);
    }
  }
  if (error) xa_input_fail(input, "the server's URL", error);
  curl_easy_cleanup(client.curl);
  xa_buffer_free(&client.body);
  xa_free(base);
}
