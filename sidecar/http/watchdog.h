/* Holds each request to a deadline for arriving whole. libmicrohttpd knows only of idle time, which
 * a client defeats with a byte now and then, and it cannot answer in the middle of a body. So the
 * answers here go straight to the socket, at times when the library is only reading from it. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "sidecar/fault/fault.h"

/* One for each connection. All of it is the watchdog's, under its lock. */
struct xa_watch {
  int socket;
  int64_t deadline_ns;
  enum { XA_WATCH_IDLE, XA_WATCH_READING, XA_WATCH_HANDLING, XA_WATCH_ANSWERED } phase;
  struct xa_watch *next;
};

struct xa_watchdog {
  int64_t timeout_ns;
  pthread_mutex_t lock;
  struct xa_watch *watches;
};

/* Remove a watch before its socket is closed. */
void xa_watchdog_add(struct xa_watchdog *watchdog, struct xa_watch *watch, int socket);
void xa_watchdog_remove(struct xa_watchdog *watchdog, struct xa_watch *watch);

/* The first line of a request has come. */
void xa_watchdog_reading(struct xa_watchdog *watchdog, struct xa_watch *watch);

/* Stops the clock so that the library may answer. False if an answer has gone already. */
bool xa_watchdog_handling(struct xa_watchdog *watchdog, struct xa_watch *watch);

/* Starts the clock for the connection's next request. */
void xa_watchdog_idle(struct xa_watchdog *watchdog, struct xa_watch *watch);

/* Answers a request that is still being read; false if there is none. The client may go on sending
 * until the deadline: closing on it would reset the connection, and it might miss the answer. */
bool xa_watchdog_refuse(struct xa_watchdog *watchdog, struct xa_watch *watch,
                        const struct xa_fault *fault);

/* Ends the connections that are past their deadline. Returns how many of them got a 408. */
size_t xa_watchdog_patrol(struct xa_watchdog *watchdog);

/* Whether any request is being read or handled. */
bool xa_watchdog_is_busy(struct xa_watchdog *watchdog);
