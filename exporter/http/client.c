#include "exporter/http/client.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/version.h"
#include "exporter/fork/gate.h"
#include "exporter/http/libcurl.h"

enum { LONGEST_ANSWER = 64 * 1024, KEPT_ANSWER = 1024, QUOTED_ANSWER = 200 };

/* Causes below 100 are libcurl's codes; the rest are HTTP's. */
enum { FIRST_FINAL_STATUS = 200, REQUEST_TIMEOUT = 408, TOO_MANY_REQUESTS = 429 };

#define LONGEST_RETRY_AFTER_SECONDS 300

/* CURLMOPT_QUICK_EXIT, which from 8.20 on does the work of the easy handle's option. */
#define MULTI_QUICK_EXIT ((CURLMoption)21)

struct xa_http_state {
  const struct xa_libcurl *curl;
  CURLM *multi; /* Keeps the connection from one POST to the next. */
  CURL *easy;   /* NULL between POSTs. */
  struct curl_slist *headers;
  const char *secrets[XA_LENGTH(((struct xa_post *)NULL)->secrets)];
  bool by_unix_socket;
  size_t body_size, received, answer_size;
  char answer[KEPT_ANSWER + 1];
  char error[CURL_ERROR_SIZE];
};

/* Ends an answer that goes on and on. */
static size_t on_header(const char *bytes, size_t one, size_t size, void *context) {
  (void)bytes;
  (void)one;
  struct xa_http_state *state = context;
  state->received += size;
  return state->received <= LONGEST_ANSWER ? size : 0;
}

static size_t on_body(const char *bytes, size_t one, size_t size, void *context) {
  struct xa_http_state *state = context;
  size_t kept = XA_MIN(size, KEPT_ANSWER - state->answer_size);
  memcpy(state->answer + state->answer_size, bytes, kept);
  state->answer_size += kept;
  return on_header(bytes, one, size, context);
}

static int on_socket(void *context, curl_socket_t socket, curlsocktype purpose) {
  (void)context;
  (void)purpose;
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  return CURL_SOCKOPT_OK;
}

static bool add_header(struct xa_http_state *state, const char *header) {
  struct curl_slist *longer = state->curl->slist_append(state->headers, header);
  if (longer) state->headers = longer;
  return longer;
}

static bool set_url(struct xa_http_state *state, const struct xa_post *post) {
  const char *base = post->address->url;
  size_t path_at = strlen(base) - XA_MIN(strlen(base), strlen(post->path));
  struct xa_buffer url = {0};
  bool done =
      xa_buffer_printf(&url, "%s%s", base, strcmp(base + path_at, post->path) ? post->path : "") &&
      state->curl->easy_setopt(state->easy, CURLOPT_URL, url.data) == CURLE_OK;
  xa_buffer_free(&url);
  return done;
}

#define SET(option, value) (state->curl->easy_setopt(state->easy, option, value) == CURLE_OK)

static bool set_route(struct xa_http_state *state, const struct xa_post *post) {
  /* Without it, giving up on a name look-up waits for the look-up. New in 7.87, so it may fail. */
  (void)SET(CURLOPT_QUICK_EXIT, 1L);
  (void)state->curl->multi_setopt(state->multi, MULTI_QUICK_EXIT, 1L);
  if (post->direct || post->address->local) {
    if (!SET(CURLOPT_PROXY, "") || !SET(CURLOPT_NOPROXY, "*")) return false;
  }
  if (post->ca_file) {
    if (!SET(CURLOPT_CAINFO, post->ca_file)) return false;
    (void)SET(CURLOPT_CAPATH, (char *)NULL); /* Not every TLS library has one. */
  }
  if (post->address->socket_path && !SET(CURLOPT_UNIX_SOCKET_PATH, post->address->socket_path)) {
    return false;
  }
  return set_url(state, post) && SET(CURLOPT_NOSIGNAL, 1L) &&
         SET(CURLOPT_SOCKOPTFUNCTION, on_socket) &&
         SET(CURLOPT_TIMEOUT_MS, (long)XA_MAX(post->timeout_ns / XA_MILLISECOND, 1));
}

static bool set_message(struct xa_http_state *state, const struct xa_post *post) {
  /* By default a large body waits up to a second for "100 Continue". */
  if (!add_header(state, "Expect:")) return false;
  for (const char *const *header = post->headers; *header; header++) {
    if (!add_header(state, *header)) return false;
  }
  /* A NULL body would make libcurl read standard input. */
  return SET(CURLOPT_POSTFIELDS, post->body ? post->body : "") &&
         SET(CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)post->size) &&
         SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
         SET(CURLOPT_HTTPHEADER, state->headers) && SET(CURLOPT_USERPWD, post->basic_auth) &&
         SET(CURLOPT_USERAGENT, "xray-agent/" XA_VERSION) &&
         SET(CURLOPT_ERRORBUFFER, state->error) && SET(CURLOPT_WRITEFUNCTION, on_body) &&
         SET(CURLOPT_WRITEDATA, state) && SET(CURLOPT_HEADERFUNCTION, on_header) &&
         SET(CURLOPT_HEADERDATA, state);
}

static void end_post(struct xa_http_state *state) {
  if (state->easy) {
    state->curl->multi_remove_handle(state->multi, state->easy);
    state->curl->easy_cleanup(state->easy);
  }
  state->curl->slist_free_all(state->headers);
  *state = (struct xa_http_state){.curl = state->curl, .multi = state->multi};
}

static bool start_post(struct xa_http *http, const struct xa_libcurl *curl,
                       const struct xa_post *post) {
  if (!http->state) http->state = xa_alloc(sizeof *http->state);
  struct xa_http_state *state = http->state;
  if (!state) return false;
  state->curl = curl;
  end_post(state);
  if (!state->multi) state->multi = curl->multi_init();
  if (state->multi) state->easy = curl->easy_init();
  memcpy((void *)state->secrets, (const void *)post->secrets, sizeof state->secrets);
  state->body_size = post->size;
  state->by_unix_socket = post->address->socket_path;
  return state->easy && set_route(state, post) && set_message(state, post) &&
         curl->multi_add_handle(state->multi, state->easy) == CURLM_OK;
}

bool xa_http_begin(struct xa_http *http, const struct xa_post *post, struct xa_reply *reply) {
  *reply = (struct xa_reply){.outcome = XA_OUTCOME_RETRY, .cause = CURLE_FAILED_INIT};
  xa_fork_gate_enter();
  const struct xa_libcurl *curl = xa_libcurl_load(reply->message, sizeof reply->message);
  bool begun = curl && start_post(http, curl, post);
  xa_fork_gate_leave();
  if (curl && !begun) {
    (void)snprintf(reply->message, sizeof reply->message, "libcurl could not set up the request");
  }
  return begun;
}

/* Servers quote the credentials that they refuse. */
static void blot_out(char *text, const char *secret) {
  size_t length = secret ? strlen(secret) : 0;
  for (; length && *text; text++) {
    size_t present = strnlen(text, length); /* The end of the answer may cut a secret short. */
    if (present >= XA_MIN(length, 8) && memcmp(text, secret, present) == 0) {
      memset(text, '*', present);
    }
  }
}

static void quote_answer(struct xa_http_state *state, struct xa_reply *reply) {
  char *text = state->answer;
  for (size_t i = 0; i < XA_LENGTH(state->secrets); i++) blot_out(text, state->secrets[i]);
  text += strspn(text, " \t\r\n");
  int length = *text == '<' ? 0 : (int)XA_MIN(strcspn(text, "\r\n"), QUOTED_ANSWER); /* No HTML. */
  (void)snprintf(reply->message, sizeof reply->message, "HTTP %d%s%.*s", reply->status,
                 length ? ": " : "", length, text);
}

static void judge_status(struct xa_http_state *state, int status, struct xa_reply *reply) {
  reply->status = reply->cause = status;
  if (status / 100 == 2) {
    reply->outcome = XA_OUTCOME_SENT;
    return;
  }
  bool passing = status == REQUEST_TIMEOUT || status == TOO_MANY_REQUESTS || status / 100 == 5;
  reply->outcome = passing ? XA_OUTCOME_RETRY : XA_OUTCOME_REFUSED;
  curl_off_t seconds = 0;
  state->curl->easy_getinfo(state->easy, CURLINFO_RETRY_AFTER, &seconds);
  if (seconds > 0) reply->retry_after_ns = XA_MIN(seconds, LONGEST_RETRY_AFTER_SECONDS) * XA_SECOND;
  quote_answer(state, reply);
}

static const char *explain(struct xa_http_state *state, CURLcode code) {
  if (code == CURLE_COULDNT_CONNECT && state->by_unix_socket) {
    long error = 0; /* libcurl's own words would blame "localhost port 80". */
    state->curl->easy_getinfo(state->easy, CURLINFO_OS_ERRNO, &error);
    return error ? strerror((int)error) : "cannot connect to the socket";
  }
  return *state->error ? state->error : state->curl->easy_strerror(code);
}

/* The status decides, even if the rest of the answer broke off: sending again what was accepted
 * would count it twice. */
static void judge(struct xa_http_state *state, CURLcode code, struct xa_reply *reply) {
  *reply = (struct xa_reply){.outcome = XA_OUTCOME_RETRY, .cause = (int)code};
  long status = 0;
  curl_off_t uploaded = 0;
  state->curl->easy_getinfo(state->easy, CURLINFO_RESPONSE_CODE, &status);
  state->curl->easy_getinfo(state->easy, CURLINFO_SIZE_UPLOAD_T, &uploaded);
  bool cut_short = status / 100 == 2 && (size_t)uploaded < state->body_size;
  if (status >= FIRST_FINAL_STATUS && !cut_short) {
    judge_status(state, (int)status, reply);
    return;
  }
  /* One broken connection shows as any of these, depending on the moment. */
  if (cut_short || code == CURLE_SEND_ERROR || code == CURLE_GOT_NOTHING) {
    reply->cause = CURLE_RECV_ERROR;
  }
  reply->unreachable = code == CURLE_COULDNT_CONNECT;
  (void)snprintf(
      reply->message, sizeof reply->message, "%s",
      cut_short ? "the connection ended before the whole profile was sent" : explain(state, code));
}

static bool advance(struct xa_http_state *state, struct xa_reply *reply) {
  int count;
  xa_fork_gate_enter();
  bool broken = state->curl->multi_perform(state->multi, &count) != CURLM_OK;
  const CURLMsg *done = broken ? NULL : state->curl->multi_info_read(state->multi, &count);
  if (broken || done) {
    judge(state, done ? done->data.result : CURLE_OUT_OF_MEMORY, reply);
    end_post(state);
  }
  xa_fork_gate_leave();
  return !state->easy;
}

bool xa_http_step(struct xa_http *http, int64_t wait_ns, struct xa_reply *reply) {
  struct xa_http_state *state = http->state;
  if (advance(state, reply)) return true;
  /* Outside the gate: this touches only the handle, which no child will use. */
  state->curl->multi_poll(state->multi, NULL, 0, (int)XA_MAX(wait_ns / XA_MILLISECOND, 1), NULL);
  return advance(state, reply);
}

void xa_http_close(struct xa_http *http) {
  struct xa_http_state *state = http->state;
  if (!state) return;
  xa_fork_gate_enter();
  end_post(state);
  if (state->multi) state->curl->multi_cleanup(state->multi);
  xa_http_forget(http);
  xa_fork_gate_leave();
}

void xa_http_forget(struct xa_http *http) {
  void *state = http->state;
  http->state = NULL; /* First, as a fork may come in between. */
  xa_free(state);
}
