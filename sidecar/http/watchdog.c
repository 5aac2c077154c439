#include "sidecar/http/watchdog.h"

#include <jansson.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"

void xa_watchdog_add(struct xa_watchdog *watchdog, struct xa_watch *watch, int socket) {
  pthread_mutex_lock(&watchdog->lock);
  *watch = (struct xa_watch){.socket = socket,
                             .deadline_ns = xa_monotonic_ns() + watchdog->timeout_ns,
                             .next = watchdog->watches};
  watchdog->watches = watch;
  pthread_mutex_unlock(&watchdog->lock);
}

void xa_watchdog_remove(struct xa_watchdog *watchdog, struct xa_watch *watch) {
  pthread_mutex_lock(&watchdog->lock);
  struct xa_watch **link = &watchdog->watches;
  while (*link != watch) link = &(*link)->next;
  *link = watch->next;
  pthread_mutex_unlock(&watchdog->lock);
}

static bool enter(struct xa_watchdog *watchdog, struct xa_watch *watch, int phase,
                  int64_t deadline_ns) {
  pthread_mutex_lock(&watchdog->lock);
  bool open = watch->phase != XA_WATCH_ANSWERED;
  if (open) {
    watch->phase = phase;
    watch->deadline_ns = deadline_ns;
  }
  pthread_mutex_unlock(&watchdog->lock);
  return open;
}

void xa_watchdog_reading(struct xa_watchdog *watchdog, struct xa_watch *watch) {
  enter(watchdog, watch, XA_WATCH_READING, xa_monotonic_ns() + watchdog->timeout_ns);
}

bool xa_watchdog_handling(struct xa_watchdog *watchdog, struct xa_watch *watch) {
  return enter(watchdog, watch, XA_WATCH_HANDLING, XA_NEVER);
}

void xa_watchdog_idle(struct xa_watchdog *watchdog, struct xa_watch *watch) {
  enter(watchdog, watch, XA_WATCH_IDLE, xa_monotonic_ns() + watchdog->timeout_ns);
}

static bool answer(struct xa_watch *watch, const struct xa_fault *fault) {
  if (watch->phase != XA_WATCH_READING) return false;
  json_t *error = json_pack("{ss}", "error", fault->text);
  char *body = json_dumps(error, JSON_COMPACT);
  char reply[2 * sizeof fault->text + 256];
  snprintf(reply, sizeof reply,
           "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: application/json\r\n"
           "Content-Length: %zu\r\n\r\n%s",
           fault->status, MHD_get_reason_phrase_for(fault->status), body ? strlen(body) : 0,
           body ? body : "");
  free(body);
  json_decref(error);
  send(watch->socket, reply, strlen(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
  shutdown(watch->socket, SHUT_WR);
  watch->phase = XA_WATCH_ANSWERED;
  return true;
}

bool xa_watchdog_refuse(struct xa_watchdog *watchdog, struct xa_watch *watch,
                        const struct xa_fault *fault) {
  pthread_mutex_lock(&watchdog->lock);
  bool answered = answer(watch, fault);
  pthread_mutex_unlock(&watchdog->lock);
  return answered;
}

size_t xa_watchdog_patrol(struct xa_watchdog *watchdog) {
  struct xa_fault too_slow;
  xa_fail(&too_slow, XA_TOO_SLOW, "the request did not arrive whole within %g s",
          (double)watchdog->timeout_ns / XA_SECOND);
  size_t answered = 0;
  pthread_mutex_lock(&watchdog->lock);
  int64_t now = xa_monotonic_ns();
  for (struct xa_watch *watch = watchdog->watches; watch; watch = watch->next) {
    if (now < watch->deadline_ns) continue;
    answered += answer(watch, &too_slow);
    watch->phase = XA_WATCH_ANSWERED;
    shutdown(watch->socket, SHUT_RDWR);
  }
  pthread_mutex_unlock(&watchdog->lock);
  return answered;
}

bool xa_watchdog_is_busy(struct xa_watchdog *watchdog) {
  pthread_mutex_lock(&watchdog->lock);
  const struct xa_watch *watch = watchdog->watches;
  while (watch && watch->phase != XA_WATCH_READING && watch->phase != XA_WATCH_HANDLING) {
    watch = watch->next;
  }
  pthread_mutex_unlock(&watchdog->lock);
  return watch != NULL;
}
