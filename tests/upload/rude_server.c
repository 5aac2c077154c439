#include "tests/upload/rude_server.h"

#include <netinet/in.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/scratch.h"

static bool say(int client, const char *text) {
  return send(client, text, strlen(text), MSG_NOSIGNAL) > 0;
}

/* A form ends with its boundary and two dashes. */
static void read_request(int client) {
  char tail[4] = {0};
  for (char byte; memcmp(tail, "--\r\n", sizeof tail) != 0 && read(client, &byte, 1) == 1;) {
    memmove(tail, tail + 1, sizeof tail - 1);
    tail[sizeof tail - 1] = byte;
  }
}

static void be_rude(int client, enum rudeness rudeness) {
  if (rudeness == RESET_IN_MID_BODY) {
    char start[400];
    recv(client, start, sizeof start, MSG_WAITALL);
    setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
    return;
  }
  read_request(client);
  if (rudeness == NOT_HTTP) say(client, "SSH-2.0-server\r\n");
  if (rudeness == ENDLESS_BODY) say(client, "HTTP/1.1 200 OK\r\n\r\n");
  if (rudeness == ENDLESS_HEADERS) say(client, "HTTP/1.1 503 Busy\r\n");
  if (rudeness == DRIPPING_ANSWER) say(client, "HTTP/1.1 ");
  while (say(client, rudeness == DRIPPING_ANSWER ? " " : "More: and more and more and more\r\n")) {
    if (rudeness == DRIPPING_ANSWER) xt_sleep_ms(10);
  }
}

static void *serve(void *argument) {
  struct rude_server *server = argument;
  for (int client; (client = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
       close(client)) {
    if (server->clients++ == 0) {
      be_rude(client, server->rudeness);
    } else {
      read_request(client);
      say(client, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    }
  }
  return NULL;
}

struct rude_server *rude_server(enum rudeness rudeness) {
  struct rude_server *server = xt_alloc(sizeof *server);
  server->rudeness = rudeness;
  server->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  cr_assert_eq(bind(server->listener, (struct sockaddr *)&address, size), 0);
  cr_assert_eq(listen(server->listener, 8), 0);
  getsockname(server->listener, (struct sockaddr *)&address, &size);
  server->setting = xt_format("PROFILING_URL=http://127.0.0.1:%d", ntohs(address.sin_port));
  pthread_t thread;
  cr_assert_eq(pthread_create(&thread, NULL, serve, server), 0);
  pthread_detach(thread);
  return server;
}
