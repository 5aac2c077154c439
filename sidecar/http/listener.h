/* A listening socket, from `HOST:PORT` or `unix:PATH`. Parsing comes apart from binding so that an
 * address can be refused before anyone can connect to it. */
#pragma once

#include <sys/socket.h>

#include "sidecar/fault/fault.h"

enum xa_reach { XA_REACH_FILE, XA_REACH_LOOPBACK, XA_REACH_NETWORK };

struct xa_listener {
  struct sockaddr_storage address;
  socklen_t address_size;
  enum xa_reach reach;
  char url[128]; /* After binding, with the port that was chosen for port 0. */
};

bool xa_listener_parse(struct xa_listener *listener, const char *text, struct xa_fault *fault);

/* The socket, or -1. Replaces a socket file that a dead server left behind. */
int xa_listener_bind(struct xa_listener *listener, struct xa_fault *fault);

/* Removes the socket's file, if it has one. */
void xa_listener_unlink(const struct xa_listener *listener);
