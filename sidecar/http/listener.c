#include "sidecar/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "settings/parse.h"

static const char *path_of(const struct xa_listener *listener) {
  return ((const struct sockaddr_un *)&listener->address)->sun_path;
}

static void write_url(struct xa_listener *listener) {
  if (listener->reach == XA_REACH_FILE) {
    snprintf(listener->url, sizeof listener->url, "unix:%s%s",
             path_of(listener)[0] == '/' ? "//" : "", path_of(listener));
    return;
  }
  char host[80] = "";
  char port[8] = "";
  getnameinfo((struct sockaddr *)&listener->address, listener->address_size, host, sizeof host,
              port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
  bool is_v6 = listener->address.ss_family == AF_INET6;
  snprintf(listener->url, sizeof listener->url, is_v6 ? "http://[%s]:%s" : "http://%s:%s", host,
           port);
}

static bool parse_path(struct xa_listener *listener, const char *path, struct xa_fault *fault) {
  struct sockaddr_un *address = (struct sockaddr_un *)&listener->address;
  if (strncmp(path, "///", 3) == 0) path += 2;
  if (!*path || strlen(path) >= sizeof address->sun_path) {
    return xa_fail(fault, XA_BAD_REQUEST, "a socket's path must have 1 to %zu bytes",
                   sizeof address->sun_path - 1);
  }
  address->sun_family = AF_UNIX;
  memcpy(address->sun_path, path, strlen(path) + 1);
  listener->address_size = sizeof *address;
  listener->reach = XA_REACH_FILE;
  return true;
}

static bool is_loopback(const struct sockaddr_storage *address) {
  if (address->ss_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
  }
  return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static bool parse_host_and_port(struct xa_listener *listener, const char *text,
                                struct xa_fault *fault) {
  const char *colon = strrchr(text, ':');
  uint64_t port;
  if (!colon || colon == text || !xa_parse_count(colon + 1, &port) || port > UINT16_MAX) {
    return xa_fail(fault, XA_BAD_REQUEST, "cannot listen on '%s': expected HOST:PORT or unix:PATH",
                   text);
  }
  int brackets = text[0] == '[' && colon[-1] == ']';
  char host[NI_MAXHOST];
  snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);

  struct addrinfo *found;
  int error = getaddrinfo(strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, colon + 1,
                          &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
  if (error) {
    return xa_fail(fault, XA_BAD_REQUEST, "cannot listen on '%s': %s", text, gai_strerror(error));
  }
  memcpy(&listener->address, found->ai_addr, found->ai_addrlen);
  listener->address_size = found->ai_addrlen;
  freeaddrinfo(found);
  listener->reach = is_loopback(&listener->address) ? XA_REACH_LOOPBACK : XA_REACH_NETWORK;
  return true;
}

bool xa_listener_parse(struct xa_listener *listener, const char *text, struct xa_fault *fault) {
  *listener = (struct xa_listener){0};
  bool parsed = strncmp(text, "unix:", 5) == 0 ? parse_path(listener, text + 5, fault)
                                               : parse_host_and_port(listener, text, fault);
  if (parsed) write_url(listener);
  return parsed;
}

static bool is_dead_socket(const struct xa_listener *listener) {
  struct stat file;
  if (lstat(path_of(listener), &file) != 0 || !S_ISSOCK(file.st_mode)) return false;
  int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (probe < 0) return false;
  bool dead = connect(probe, (const struct sockaddr *)&listener->address, listener->address_size) &&
              errno == ECONNREFUSED;
  close(probe);
  return dead;
}

int xa_listener_bind(struct xa_listener *listener, struct xa_fault *fault) {
  struct sockaddr *address = (struct sockaddr *)&listener->address;
  if (listener->reach == XA_REACH_FILE && is_dead_socket(listener)) xa_listener_unlink(listener);
  int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
      bind(fd, address, listener->address_size) == 0 && listen(fd, SOMAXCONN) == 0 &&
      getsockname(fd, address, &listener->address_size) == 0) {
    write_url(listener);
    return fd;
  }
  xa_fail(fault, XA_SERVER_ERROR, "cannot listen on %s: %s%s", listener->url, strerror(errno),
          errno == EADDRINUSE ? "; choose another address with --listen" : "");
  if (fd >= 0) close(fd);
  return -1;
}

void xa_listener_unlink(const struct xa_listener *listener) {
  if (listener->reach == XA_REACH_FILE) unlink(path_of(listener));
}
