#include "exporter/http/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "settings/parse.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

enum { LONGEST_HOST = 256, LOOPBACK_NETWORK = 127 };

static const char out_of_memory[] = "out of memory";

static char *join(const char *first, const char *second) {
  struct xa_buffer text = {0};
  if (!xa_buffer_printf(&text, "%s%s", first, second)) xa_buffer_free(&text);
  return text.data;
}

static const char *parse_socket(struct xa_address *address, const char *path) {
  if (xa_starts_with_word(path, "//")) path += strlen("//");
  if (!*path) return "the socket's path is missing";
  if (strlen(path) >= sizeof((struct sockaddr_un){0}).sun_path) {
    return "the socket's path is longer than Linux allows";
  }
  address->url = xa_strdup("http://localhost");
  address->socket_path = xa_strdup(path);
  address->name = join("unix://", path);
  address->local = true;
  return address->url && address->socket_path && address->name ? NULL : out_of_memory;
}

static void percent_decode(char *text) {
  char *out = text;
  for (; *text; text++) {
    if (*text == '%' && strspn(text + 1, HEX_DIGITS) >= 2) {
      *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
      text += 2;
    } else {
      *out++ = *text;
    }
  }
  *out = '\0';
}

/* Checks `host[:port]`, and tells whether it is this machine. */
static const char *check_authority(const char *text, size_t length, bool *local) {
  char host[LONGEST_HOST];
  if (length >= sizeof host) return "the host's name is too long";
  (void)snprintf(host, sizeof host, "%.*s", (int)length, text);
  char *port;
  if (*host == '[') {
    port = strchr(host, ']');
    if (!port) return "the IPv6 address has no closing bracket";
    *port++ = '\0';
    host[strcspn(host, "%")] = '\0'; /* The zone. */
    struct in6_addr ip;
    if (inet_pton(AF_INET6, host + 1, &ip) != 1) return "the IPv6 address is not valid";
    *local = IN6_IS_ADDR_LOOPBACK(&ip) || IN6_IS_ADDR_UNSPECIFIED(&ip);
  } else {
    port = host + strcspn(host, ":");
    if (*port && strchr(port + 1, ':')) return "an IPv6 address needs brackets: http://[::1]:8126";
    if (port == host) return "the host is missing";
  }

  uint64_t number;
  if (*port && (*port != ':' || !xa_parse_count(port + 1, &number) || !number || number > 65535)) {
    return "the port is not a number from 1 to 65535";
  }
  if (*host == '[') return NULL;
  *port = '\0';
  if (strpbrk(host, "[]\\\"'<>{}()$%,;=")) return "the host is not a name or an IP address";
  struct in_addr ip;
  *local = inet_pton(AF_INET, host, &ip) == 1
               ? ntohl(ip.s_addr) >> 24 == LOOPBACK_NETWORK || ip.s_addr == 0
               : xa_is_word(host, "localhost");
  return NULL;
}

static const char *parse_url(struct xa_address *address, const char *text) {
  const char *scheme = xa_starts_with_word(text, "https://") ? "https://" : "http://";
  if (xa_starts_with_word(text, scheme)) {
    text += strlen(scheme);
  } else if (strstr(text, ":/")) {
    return "it must start with http://, https:// or unix://";
  }
  const char *at = strrchr(text, '@');
  if (at) {
    address->basic_auth = xa_strdup(text);
    if (!address->basic_auth) return out_of_memory;
    address->basic_auth[at - text] = '\0';
    percent_decode(address->basic_auth);
    text = at + 1;
  }
  for (const char *next = text; *next; next++) {
    if ((unsigned char)*next <= ' ') return "it holds a space";
  }
  if (strpbrk(text, "?#")) return "it may not hold ? or #";
  const char *problem = check_authority(text, strcspn(text, "/"), &address->local);
  if (problem) return problem;

  address->url = join(scheme, text);
  if (!address->url) return out_of_memory;
  for (char *end = strchr(address->url, '\0'); end[-1] == '/';) *--end = '\0';
  address->name = xa_strdup(address->url);
  return address->name ? NULL : out_of_memory;
}

const char *xa_address_parse(struct xa_address *address, const char *text) {
  *address = (struct xa_address){0};
  const char *problem;
  if (xa_starts_with_word(text, "unix:")) {
    problem = parse_socket(address, text + strlen("unix:"));
  } else {
    problem = *text == '/' ? parse_socket(address, text) : parse_url(address, text);
  }
  if (problem) xa_address_free(address);
  return problem;
}

void xa_address_free(struct xa_address *address) {
  xa_free(address->url);
  xa_free(address->socket_path);
  xa_free(address->basic_auth);
  xa_free(address->name);
  *address = (struct xa_address){0};
}
