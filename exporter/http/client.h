/* One POST at a time, in short steps, so that its thread stays free for other work and can give up
 * at any moment. TLS is verified, redirects are not followed, and no signal is raised.
 * A client belongs to one thread; clients on different threads are independent. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "exporter/http/address.h"

enum xa_outcome {
  XA_OUTCOME_SENT,
  XA_OUTCOME_RETRY,   /* A transport error, 408, 429 or 5xx. */
  XA_OUTCOME_REFUSED, /* Sending the same again would not help. */
};

struct xa_reply {
  enum xa_outcome outcome;
  int status;       /* HTTP's, or 0 if none came. */
  int cause;        /* The same for failures of one kind. */
  bool unreachable; /* Nothing listens at the address. */
  int64_t retry_after_ns;
  char message[320]; /* Why it failed. Holds no secret. */
};

/* The body and the secrets must last until the POST ends; the rest is copied. */
struct xa_post {
  const struct xa_address *address;
  const char *path;           /* Added to the address, unless that already ends with it. */
  const char *const *headers; /* `Name: value`; ends with NULL. */
  const char *basic_auth, *ca_file;
  const char *secrets[3]; /* To be blotted out of the reply; any may be NULL. */
  const void *body;
  size_t size;
  int64_t timeout_ns;
  bool direct; /* Ignore the proxy variables. */
};

/* Start from {0}. */
struct xa_http {
  struct xa_http_state *state;
};

/* Loads libcurl if need be. False, with `reply` filled in, if the POST could not begin. */
bool xa_http_begin(struct xa_http *http, const struct xa_post *post, struct xa_reply *reply);

/* Waits at most `wait_ns` for the network. True once the POST has ended and `reply` is filled in.
 */
bool xa_http_step(struct xa_http *http, int64_t wait_ns, struct xa_reply *reply);

/* Abandons any POST and closes every descriptor. The client can be used again. */
void xa_http_close(struct xa_http *http);

/* For a forked child, where the descriptors' numbers are the host's: drops the client without
 * closing anything. */
void xa_http_forget(struct xa_http *http);
