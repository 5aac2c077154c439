#include "examples/service/server.h"

#include <netinet/tcp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "examples/service/shop.h"

enum { LONGEST_REQUEST = 8192 };

struct connection {
  int socket;
  size_t size;
  char bytes[LONGEST_REQUEST];
};

static bool answer_client(int socket, char *request) {
  struct response response = {405, "{\"error\":\"only GET\"}\n"};
  bool is_get = strncmp(request, "GET ", 4) == 0;
  bool keep_open =
      is_get && !strcasestr(request, "\nConnection: close") && !strstr(request, " HTTP/1.0\r");
  if (is_get) {
    char *target = request + 4;
    target[strcspn(target, " \r")] = '\0';
    route_request(target, &response);
  }
  char text[512];
  int size = snprintf(text, sizeof text,
                      "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\n"
                      "Content-Length: %zu\r\n\r\n%s",
                      response.status, response.status == 200 ? "OK" : "Error",
                      strlen(response.body), response.body);
  return send(socket, text, (size_t)size, MSG_NOSIGNAL) == size && keep_open;
}

static void *serve_connection(void *socket) {
  pthread_setname_np(pthread_self(), "shop-worker");
  struct connection c = {.socket = (int)(intptr_t)socket};
  for (;;) {
    char *end = memmem(c.bytes, c.size, "\r\n\r\n", 4);
    if (end) {
      end[2] = '\0';
      if (!answer_client(c.socket, c.bytes)) break;
      c.size -= (size_t)(end + 4 - c.bytes);
      memmove(c.bytes, end + 4, c.size);
    } else {
      ssize_t size = recv(c.socket, c.bytes + c.size, sizeof c.bytes - c.size, 0);
      if (size <= 0) break;
      c.size += (size_t)size;
    }
  }
  close(c.socket);
  return NULL;
}

static bool start_thread(void *(*run)(void *), int socket) {
  pthread_t thread;
  return pthread_create(&thread, NULL, run, (void *)(intptr_t)socket) == 0 &&
         pthread_detach(thread) == 0;
}

static void *accept_connections(void *listener) {
  pthread_setname_np(pthread_self(), "shop-accept");
  for (;;) {
    int socket = accept((int)(intptr_t)listener, NULL, NULL);
    if (socket < 0) {
      usleep(10 * 1000); /* Out of descriptors, most likely. */
      continue;
    }
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (!start_thread(serve_connection, socket)) close(socket);
  }
  return NULL;
}

bool start_server(struct sockaddr_in *address) {
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  socklen_t size = sizeof *address;
  return listener >= 0 &&
         setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         bind(listener, (struct sockaddr *)address, size) == 0 &&
         listen(listener, SOMAXCONN) == 0 &&
         getsockname(listener, (struct sockaddr *)address, &size) == 0 &&
         start_thread(accept_connections, listener);
}
