#include "tests/soak/collector.h"

#include <arpa/inet.h>
#include <err.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"

static struct sockaddr_in address;
static struct MHD_Daemon *server;
static _Atomic enum mood mood;
static _Atomic pid_t watched;
static atomic_bool *accepted;
static size_t capacity;

/* -1 if the body has no such tag. */
static long number_after(const struct xa_buffer *body, const char *tag) {
  const char *at = memmem(body->data, body->size, tag, strlen(tag));
  return at ? strtol(at + strlen(tag), NULL, 10) : -1;
}

static enum MHD_Result answer(struct MHD_Connection *connection, const struct xa_buffer *body) {
  enum mood now = mood;
  while (now == MOOD_HANGS && mood == MOOD_HANGS) usleep(10000);
  if (now != MOOD_ACCEPTS && now != MOOD_FAILS) return MHD_NO;
  size_t window = (size_t)number_after(body, "profile_seq:");
  if (now == MOOD_ACCEPTS && number_after(body, "process_id:") == watched && window < capacity) {
    accepted[window] = true;
  }
  struct MHD_Response *response = MHD_create_response_from_buffer(0, "", MHD_RESPMEM_PERSISTENT);
  unsigned status = now == MOOD_ACCEPTS ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
  enum MHD_Result result = MHD_queue_response(connection, status, response);
  MHD_destroy_response(response);
  return result;
}

static enum MHD_Result handle(void *unused, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **body) {
  (void)unused, (void)path, (void)method, (void)version;
  if (!*body) return (*body = calloc(1, sizeof(struct xa_buffer))) ? MHD_YES : MHD_NO;
  if (*size == 0) return answer(connection, *body);
  bool kept = xa_buffer_append(*body, data, *size);
  *size = 0;
  return kept ? MHD_YES : MHD_NO;
}

static void forget(void *unused, struct MHD_Connection *connection, void **body,
                   enum MHD_RequestTerminationCode ending) {
  (void)unused, (void)connection, (void)ending;
  if (*body) xa_buffer_free(*body);
  free(*body);
}

int collector_open(size_t most_windows) {
  capacity = most_windows;
  accepted = calloc(capacity, sizeof *accepted);
  address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (!accepted || holder < 0 ||
      setsockopt(holder, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)) != 0 ||
      bind(holder, (struct sockaddr *)&address, size) != 0 ||
      getsockname(holder, (struct sockaddr *)&address, &size) != 0) {
    err(EXIT_FAILURE, "cannot open the collector");
  }
  collector_set_mood(MOOD_ACCEPTS);
  return ntohs(address.sin_port);
}

void collector_watch(pid_t process) {
  watched = process;
}

void collector_set_mood(enum mood new_mood) {
  mood = new_mood;
  if (mood == MOOD_REFUSES && server) {
    MHD_stop_daemon(server);
    server = NULL;
  } else if (mood != MOOD_REFUSES && !server) {
    server = MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD,
                              ntohs(address.sin_port), NULL, NULL, handle, NULL,
                              MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_LISTENING_ADDRESS_REUSE,
                              1U, MHD_OPTION_NOTIFY_COMPLETED, forget, NULL, MHD_OPTION_END);
    if (!server) err(EXIT_FAILURE, "cannot start the collector");
  }
}

size_t collector_count_accepted(void) {
  size_t count = 0;
  for (size_t i = 0; i < capacity; i++) count += accepted[i];
  return count;
}
