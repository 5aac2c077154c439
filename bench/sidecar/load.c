/* Uploads one-minute windows of 100 KiB at a steady rate, and reports how long each took.
 * Usage: load URL COUNT RATE */
#include <curl/curl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "bench/sidecar/workload.h"
#include "exporter/backends/utc.h"

#define MINUTE (60 * XA_SECOND)

enum { SENDERS = 16, WINDOW_SIZE = 100 * 1024 };

static struct {
  const char *url;
  int64_t count, rate, began_ns, first_window_ns;
  struct xa_buffer window;
  int64_t *took_ns;
  _Atomic int64_t next, failures;
} load;

static size_t discard(char *bytes, size_t size, size_t count, void *context) {
  (void)bytes, (void)context;
  return size * count;
}

static void write_body(struct xa_buffer *body, int64_t index) {
  char start[XA_UTC_SIZE];
  char end[XA_UTC_SIZE];
  xa_format_utc(load.first_window_ns + index * MINUTE, start);
  xa_format_utc(load.first_window_ns + (index + 1) * MINUTE, end);
  body->size = 0;
  xa_buffer_printf(body,
                   "--bench\r\nContent-Disposition: form-data; name=\"event\"\r\n\r\n"
                   "{\"start\":\"%s\",\"end\":\"%s\",\"tags_profiler\":\"service:shop\"}\r\n"
                   "--bench\r\nContent-Disposition: form-data; name=\"profile.pprof\"\r\n\r\n",
                   start, end);
  xa_buffer_append(body, load.window.data, load.window.size);
  xa_buffer_printf(body, "\r\n--bench--\r\n");
}

static void *send_some(void *headers) {
  CURL *curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, load.url);
  curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
  struct xa_buffer body = {0};
  for (int64_t index; (index = load.next++) < load.count;) {
    write_body(&body, index);
    /* Timed from when it was due, so that a stall counts against all that it delayed. */
    int64_t due_ns = load.began_ns + index * XA_SECOND / load.rate;
    struct timespec due = xa_timespec(due_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)body.size);
    load.failures += curl_easy_perform(curl) != CURLE_OK;
    load.took_ns[index] = xa_monotonic_ns() - due_ns;
  }
  xa_buffer_free(&body);
  curl_easy_cleanup(curl);
  return NULL;
}

static int by_size(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static double percentile_ms(int64_t percent) {
  int64_t rank = (load.count - 1) * percent / 100;
  return (double)load.took_ns[rank] / XA_MILLISECOND;
}

int main(int argc, char **argv) {
  if (argc != 4 || (load.count = strtoll(argv[2], NULL, 10)) < 1 ||
      (load.rate = strtoll(argv[3], NULL, 10)) < 1) {
    fputs("usage: load URL COUNT RATE\n", stderr);
    return 2;
  }
  load.url = argv[1];
  load.took_ns = calloc((size_t)load.count, sizeof *load.took_ns);
  if (!load.took_ns || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return 1;
  size_t samples = make_window(WINDOW_SIZE, &load.window);
  printf("%jd uploads of %zu KiB (%zu stacks each), offered at %jd a second\n",
         (intmax_t)load.count, load.window.size / 1024, samples, (intmax_t)load.rate);

  /* The agent connects anew for each upload, a minute after the last. */
  struct curl_slist *headers =
      curl_slist_append(NULL, "Content-Type: multipart/form-data; boundary=bench");
  headers = curl_slist_append(headers, "Connection: close");
  load.first_window_ns = xa_unix_ns() - load.count * MINUTE;
  load.began_ns = xa_monotonic_ns();
  pthread_t senders[SENDERS];
  for (int i = 0; i < SENDERS; i++) {
    if (pthread_create(&senders[i], NULL, send_some, headers) != 0) return 1;
  }
  for (int i = 0; i < SENDERS; i++) pthread_join(senders[i], NULL);
  double seconds = (double)(xa_monotonic_ns() - load.began_ns) / XA_SECOND;

  qsort(load.took_ns, (size_t)load.count, sizeof *load.took_ns, by_size);
  printf("rate      %.1f a second, %jd failed\n", (double)load.count / seconds,
         (intmax_t)load.failures);
  printf("latency   p50 %.1f ms, p99 %.1f ms, max %.1f ms\n", percentile_ms(50), percentile_ms(99),
         percentile_ms(100));
  return load.failures > 0;
}
