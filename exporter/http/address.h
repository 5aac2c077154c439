/* Where a collector listens. */
#pragma once

#include <stdbool.h>

struct xa_address {
  char *url;         /* http or https, with no credentials and no `/` at its end. */
  char *socket_path; /* NULL for TCP. */
  char *basic_auth;  /* The URL's `user:password`, decoded, or NULL. */
  char *name;        /* For messages. */
  bool local;        /* On this machine, and so never reached through a proxy. */
};

/* Takes `http://`, `https://` and `unix://` URLs, `host:port` and `/path/of.socket`. Returns NULL,
 * or what is wrong, in which case there is nothing to free. */
const char *xa_address_parse(struct xa_address *address, const char *text);
void xa_address_free(struct xa_address *address);
