/* Who is let in. A browser is the danger on loopback: any web page can make it send requests there,
 * and by pointing its own name at 127.0.0.1 can read the answers. Hence the Host and Origin checks.
 * A token comes as a Bearer, a Basic password, DD-API-KEY, a cookie or the parameter `token`. */
#pragma once

#include "sidecar/http/incoming.h"
#include "sidecar/http/listener.h"

struct xa_access {
  enum xa_reach reach;
  const char *token; /* NULL if this address asks for none. */
};

/* Whether a token is long enough, and can stand unescaped in a URL, a header and a cookie. */
bool xa_token_check(const char *token, struct xa_fault *fault);

bool xa_access_check(const struct xa_access *access, const struct xa_incoming *request,
                     struct xa_fault *fault);

/* If a browser has come with `?token=`, gives it a cookie and sends it to the same place without
 * the token, so that the address can be shared. True if it did. Call after xa_access_check(). */
bool xa_access_sign_in(const struct xa_access *access, struct xa_incoming *request);

bool xa_is_loopback_host(const char *host_header);
