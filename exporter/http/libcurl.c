#include "exporter/http/libcurl.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "exporter/fork/gate.h"
#include "exporter/fork/loader_lock.h"

#define OPENSSL_INIT "OPENSSL_init_crypto"
#define OPENSSL_NO_EXIT_HANDLER UINT64_C(0x80000)

static const char *const library_names[] = {"libcurl.so.4", "libcurl-gnutls.so.4"};

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static struct xa_libcurl functions;
static atomic_bool loaded;

/* False if OpenSSL's exit handler has run: libcurl would crash in it. Where we are its first user,
 * this also keeps that handler from being registered. */
static bool start_openssl(void *library) {
  int (*init)(uint64_t, const void *) =
      (int (*)(uint64_t, const void *))dlsym(library, OPENSSL_INIT);
  return !init || init(OPENSSL_NO_EXIT_HANDLER, NULL);
}

/* NULL, or what went wrong. */
static const char *load(const char *library_name) {
  void *library = dlopen(library_name, RTLD_NOW | RTLD_LOCAL);
  if (!library) return dlerror();
#define FIND(name)                                                            \
  functions.name = (__typeof__(functions.name))dlsym(library, "curl_" #name); \
  complete &= functions.name != NULL;
  bool complete = true;
  XA_CURL_FUNCTIONS(FIND)
#undef FIND
  if (!complete) return "it is older than 7.66";
  if (!start_openssl(library)) return "the program has shut OpenSSL down";
  CURLcode code = functions.global_init(CURL_GLOBAL_DEFAULT);
  return code == CURLE_OK ? NULL : functions.easy_strerror(code);
}

const struct xa_libcurl *xa_libcurl_load(char *problem, size_t problem_size) {
  if (xa_fork_gate_was_forced()) {
    (void)snprintf(problem, problem_size,
                   "this process was forked in the middle of a libcurl call");
    return NULL;
  }
  if (xa_loader_was_interrupted() && !atomic_load(&loaded)) {
    (void)snprintf(problem, problem_size,
                   "cannot load libcurl: this process was forked while the loader was at work");
    return NULL;
  }
  pthread_mutex_lock(&loading);
  for (size_t i = 0; i < XA_LENGTH(library_names) && !atomic_load(&loaded); i++) {
    const char *reason = load(library_names[i]);
    atomic_store(&loaded, !reason);
    if (reason && i == 0) {
      (void)snprintf(problem, problem_size, "cannot load libcurl (Debian's libcurl4): %s", reason);
    }
  }
  pthread_mutex_unlock(&loading);
  return atomic_load(&loaded) ? &functions : NULL;
}

bool xa_libcurl_is_loaded(void) {
  return atomic_load(&loaded);
}

static int is_openssl(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size;
  (void)unused;
  return module->dlpi_name && strstr(module->dlpi_name, "libcrypto.so");
}

bool xa_libcurl_load_needs_hosts_openssl(void) {
  return !xa_libcurl_is_loaded() && !xa_loader_was_interrupted() &&
         dl_iterate_phdr(is_openssl, NULL);
}
