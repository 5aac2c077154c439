#include "sidecar/http/access.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define COOKIE "xray_agent_token"

enum { SHORTEST_TOKEN = 16, LONGEST_TOKEN = 256 };

static bool is_unreserved(char c) {
  return isalnum((unsigned char)c) || c == '-' || c == '_' || c == '.' || c == '~';
}

bool xa_token_check(const char *token, struct xa_fault *fault) {
  size_t length = 0;
  while (is_unreserved(token[length])) length++;
  return (!token[length] && length >= SHORTEST_TOKEN && length <= LONGEST_TOKEN) ||
         xa_fail(fault, XA_BAD_REQUEST,
                 "the token must be %d to %d letters, digits or -_.~ (try: openssl rand -hex 16)",
                 SHORTEST_TOKEN, LONGEST_TOKEN);
}

/* Takes as long wherever the first difference is. */
static bool is_token(const char *token, const char *given) {
  size_t length = strlen(token);
  if (!given || strlen(given) != length) return false;
  volatile unsigned char difference = 0;
  for (size_t i = 0; i < length; i++) difference |= (unsigned char)(token[i] ^ given[i]);
  return difference == 0;
}

static bool has_basic_password(const char *token, struct MHD_Connection *connection) {
  char *password = NULL;
  char *user = MHD_basic_auth_get_username_password(connection, &password);
  bool matches = is_token(token, password);
  MHD_free(user);
  MHD_free(password);
  return matches;
}

static bool has_token(const char *token, const struct xa_incoming *request) {
  const char *authorization = xa_incoming_header(request, "Authorization");
  bool is_bearer = authorization && strncasecmp(authorization, "Bearer ", 7) == 0;
  return (is_bearer && is_token(token, authorization + 7)) ||
         is_token(token, xa_incoming_header(request, "DD-API-KEY")) ||
         is_token(token, xa_incoming_parameter(request, "token")) ||
         is_token(token,
                  MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, COOKIE)) ||
         has_basic_password(token, request->connection);
}

bool xa_is_loopback_host(const char *host_header) {
  bool bracketed = host_header[0] == '[';
  const char *name = host_header + bracketed;
  size_t length = strcspn(name, bracketed ? "]" : ":");
  if (length >= INET6_ADDRSTRLEN || (bracketed && !name[length])) return false;
  const char *port = name + length + bracketed;
  if (*port && (*port != ':' || port[1 + strspn(port + 1, "0123456789")])) return false;

  char host[INET6_ADDRSTRLEN];
  snprintf(host, sizeof host, "%.*s", (int)length, name);
  struct in6_addr v6;
  struct in_addr v4;
  if (bracketed) return inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
  if (inet_pton(AF_INET, host, &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return strcasecmp(host, "localhost") == 0 || strcasecmp(host, "localhost.") == 0;
}

static bool is_from_another_site(const struct xa_incoming *request, const char *host) {
  const char *origin = xa_incoming_header(request, "Origin");
  if (!origin) return false;
  const char *authority = strstr(origin, "://");
  return !authority || !host || strcasecmp(authority + 3, host) != 0;
}

bool xa_access_check(const struct xa_access *access, const struct xa_incoming *request,
                     struct xa_fault *fault) {
  const char *host = xa_incoming_header(request, "Host");
  if (access->reach == XA_REACH_LOOPBACK && host && !xa_is_loopback_host(host)) {
    return xa_fail(fault, XA_FORBIDDEN,
                   "this address answers only to localhost and loopback addresses, not '%.100s'",
                   host);
  }
  if (is_from_another_site(request, host)) {
    return xa_fail(fault, XA_FORBIDDEN, "requests from other sites' pages are refused");
  }
  return !access->token || has_token(access->token, request) ||
         xa_fail(fault, XA_UNAUTHORIZED,
                 "this server needs its token: send 'Authorization: Bearer TOKEN', give it as the "
                 "password, or add ?token=TOKEN");
}

static void append_escaped(struct xa_buffer *url, const char *text, char also_plain) {
  for (; *text; text++) {
    bool plain = is_unreserved(*text) || *text == also_plain;
    xa_buffer_printf(url, plain ? "%c" : "%%%02X", (unsigned char)*text);
  }
}

static enum MHD_Result append_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                        const char *value) {
  (void)kind;
  struct xa_buffer *url = context;
  if (strcmp(name, "token") == 0 || url->failed) return MHD_YES;
  xa_buffer_append(url, strchr(url->data, '?') ? "&" : "?", 1);
  append_escaped(url, name, '\0');
  xa_buffer_append(url, "=", 1);
  append_escaped(url, value ? value : "", '\0');
  return MHD_YES;
}

bool xa_access_sign_in(const struct xa_access *access, struct xa_incoming *request) {
  const char *accept = xa_incoming_header(request, "Accept");
  if (!access->token || !accept || !strstr(accept, "text/html") ||
      !is_token(access->token, xa_incoming_parameter(request, "token"))) {
    return false;
  }
  struct xa_buffer url = {0};
  xa_buffer_append(&url, "/", 1); /* Exactly one: two would name another host. */
  append_escaped(&url, request->path + strspn(request->path, "/"), '/');
  MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, append_parameter, &url);

  /* Lax, so that a shared link works from a chat; nothing that a GET reaches changes anything. */
  char cookie[LONGEST_TOKEN + 64];
  snprintf(cookie, sizeof cookie, COOKIE "=%s; Path=/; HttpOnly; SameSite=Lax", access->token);
  xa_respond_static(request, "text/plain", "", 0);
  xa_respond_header(request, "Set-Cookie", cookie);
  xa_respond_header(request, "Location", url.failed ? "/" : url.data);
  request->status = XA_SEE_OTHER;
  xa_buffer_free(&url);
  return true;
}
