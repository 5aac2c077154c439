/* libcurl, loaded at first need: linking it would add its 30 libraries to every host's start. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>
#include <stddef.h>

#define XA_CURL_FUNCTIONS(X) \
  X(global_init)             \
  X(easy_init)               \
  X(easy_setopt)             \
  X(easy_getinfo)            \
  X(easy_strerror)           \
  X(easy_cleanup)            \
  X(multi_init)              \
  X(multi_setopt)            \
  X(multi_add_handle)        \
  X(multi_remove_handle)     \
  X(multi_perform)           \
  X(multi_poll)              \
  X(multi_info_read)         \
  X(multi_cleanup)           \
  X(slist_append)            \
  X(slist_free_all)

struct xa_libcurl {
#define XA_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
  XA_CURL_FUNCTIONS(XA_CURL_MEMBER)
#undef XA_CURL_MEMBER
};

/* NULL, with the reason in `problem`, if it cannot be had; a later call tries again. It is never
 * unloaded. Context: inside the fork gate. */
const struct xa_libcurl *xa_libcurl_load(char *problem, size_t problem_size);

/* Whether the load has succeeded. */
bool xa_libcurl_is_loaded(void);

/* Whether the load is still to come and the host uses OpenSSL, whose exit handler would prevent it.
 * Takes the loader's list lock, but does not allocate. */
bool xa_libcurl_load_needs_hosts_openssl(void);
