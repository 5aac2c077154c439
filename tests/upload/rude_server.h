/* A loopback server for the faults that an HTTP library will not commit. It is rude to its first
 * client, and answers later ones with 200. */
#pragma once

#include <stdatomic.h>

enum rudeness { RESET_IN_MID_BODY, ENDLESS_BODY, ENDLESS_HEADERS, DRIPPING_ANSWER, NOT_HTTP };

struct rude_server {
  const char *setting; /* PROFILING_URL=... */
  atomic_int clients;
  enum rudeness rudeness;
  int listener;
};

struct rude_server *rude_server(enum rudeness rudeness);
