#include "agent/runtime/crew/environment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "agent/lock.h"
#include "agent/runtime/crew/futex.h"
#include "agent/threads/lifecycle.h"
#include "agent/threads/next.h"
#include "base/memory.h"

XA_DECLARE_NEXT(getenv)

static char **snapshot;
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool hold_is_wanted;

/* The exporter holds the lock, and has kept a host thread waiting in vain: it wants the loader's
 * lock, which a constructor holds. */
static atomic_bool is_stuck;

/* The text is copied too: servers overwrite it to change their title in ps. */
bool xa_environment_snapshot(void) {
  size_t count = 0;
  size_t text_size = 0;
  for (; environ && environ[count]; count++) text_size += strlen(environ[count]) + 1;
  snapshot = (char **)xa_alloc((count + 1) * sizeof *snapshot + text_size);
  if (!snapshot) return false;
  char *text = (char *)(snapshot + count + 1);
  for (size_t i = 0; i < count; i++) {
    snapshot[i] = text;
    text = stpcpy(text, environ[i]) + 1;
  }
  return true;
}

/* Calls nothing, as a sanitizer may ask before its own string functions are ready. */
static char *search(char **variables, const char *name) {
  for (; variables && *variables && *name; variables++) {
    size_t same = 0;
    while (name[same] && name[same] == (*variables)[same]) same++;
    if (!name[same] && (*variables)[same] == '=') return *variables + same + 1;
  }
  return NULL;
}

static char *look_up(const char *name) {
  /* libcurl would keep that file's descriptor, which on any other thread is another file's. */
  if (xa_threads_is_agent()) return strcmp(name, "SSLKEYLOGFILE") ? search(snapshot, name) : NULL;
  /* Allocators ask while they start, when dlsym would call them back. */
  __typeof__(&getenv) next = (__typeof__(&getenv))atomic_load(&next_getenv);
  return next ? next(name) : search(environ, name);
}

XA_WRAPPER char *getenv(const char *name) {
  return look_up(name);
}

XA_WRAPPER char *secure_getenv(const char *name) {
  return getauxval(AT_SECURE) ? NULL : look_up(name);
}

void xa_environment_hold(void) {
  atomic_store(&hold_is_wanted, true);
  pthread_mutex_lock(&changing);
  atomic_store(&hold_is_wanted, false);
}

void xa_environment_release(void) {
  atomic_store(&is_stuck, false);
  pthread_mutex_unlock(&changing);
}

void xa_environment_after_fork_in_child(void) {
  pthread_mutex_init(&changing, NULL);
  atomic_store(&hold_is_wanted, false);
}

/* An agent's thread gets here only from a constructor, while it holds the lock itself. */
static bool begin_change(void) {
  if (xa_threads_is_agent()) return false;
  /* A mutex is not fair: a host that loops here would keep the exporter out for seconds. */
  int saved_errno = errno;
  if (atomic_load(&hold_is_wanted)) xa_futex_sleep(XA_MILLISECOND);
  errno = saved_errno;
  if (xa_lock_within(&changing, atomic_load(&is_stuck) ? 0 : XA_SECOND)) return true;
  atomic_store(&is_stuck, true);
  return false;
}

#define WRAP_CHANGE(name, parameters, arguments) \
  XA_DECLARE_NEXT(name)                          \
  XA_WRAPPER int name parameters {               \
    bool is_held = begin_change();               \
    int result = XA_NEXT(name) arguments;        \
    if (is_held) xa_environment_release();       \
    return result;                               \
  }

/* unsetenv frees nothing, and so needs no wrapper. */
WRAP_CHANGE(setenv, (const char *name, const char *value, int replace), (name, value, replace))
WRAP_CHANGE(putenv, (char *variable), (variable))
WRAP_CHANGE(clearenv, (void), ())
