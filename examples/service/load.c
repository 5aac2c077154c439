#include "examples/service/load.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "examples/service/catalog.h"

/* Bucket N holds the latencies near 1.01^N ns. */
enum { BUCKET_COUNT = 2600 };
#define BUCKET_RATIO 1.01

struct client {
  pthread_t thread;
  int socket;
  bool failed;
  uint64_t buckets[BUCKET_COUNT];
};

static struct client clients[MOST_CLIENTS];
static unsigned client_count;
static double started, interval; /* In seconds. */
static atomic_bool stopping;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Of every four requests, two search, one views a product and one checks out. */
static bool send_request(int socket, unsigned long number, unsigned long product) {
  static const char *const targets[] = {"/search?q=kettle", "/product?id=", "/search?q=mirror",
                                        "/checkout?id="};
  char text[512];
  int size = snprintf(text, sizeof text, "GET %s%lu HTTP/1.1\r\nHost: shop\r\n\r\n",
                      targets[number % 4], product);
  if (send(socket, text, (size_t)size, MSG_NOSIGNAL) != size) return false;
  for (size_t received = 0; received < 2 || memcmp(text + received - 2, "}\n", 2) != 0;) {
    ssize_t more = recv(socket, text + received, sizeof text - received, 0);
    if (more <= 0) return false;
    received += (size_t)more;
  }
  return strncmp(text, "HTTP/1.1 200", 12) == 0;
}

static void *shop_around(void *argument) {
  struct client *client = argument;
  pthread_setname_np(pthread_self(), "customer");
  unsigned long place = (unsigned long)(client - clients);
  for (unsigned long number = 0; !atomic_load(&stopping) && !client->failed; number++) {
    double early = started + (double)number * interval - now();
    if (early > 0) usleep((useconds_t)(early * 1e6));
    double start = now();
    client->failed =
        !send_request(client->socket, number, (number / 4 * client_count + place) % PRODUCT_COUNT);
    double bucket = log(fmax((now() - start) * 1e9, 1)) / log(BUCKET_RATIO);
    client->buckets[(int)fmin(bucket + 0.5, BUCKET_COUNT - 1)]++;
  }
  return NULL;
}

bool start_load(const struct sockaddr_in *address, unsigned count, double rate) {
  client_count = count;
  interval = rate > 0 ? count / rate : 0;
  started = now();
  for (struct client *client = clients; client < clients + count; client++) {
    client->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(client->socket, (const struct sockaddr *)address, sizeof *address) != 0 ||
        pthread_create(&client->thread, NULL, shop_around, client) != 0) {
      return false;
    }
  }
  return true;
}

static double microseconds_at(const uint64_t *buckets, uint64_t total, double share) {
  int bucket = 0;
  for (uint64_t seen = buckets[0]; (double)seen < share * (double)total; seen += buckets[bucket]) {
    bucket++;
  }
  return pow(BUCKET_RATIO, bucket) / 1000;
}

bool stop_load(void) {
  atomic_store(&stopping, true);
  static uint64_t buckets[BUCKET_COUNT];
  uint64_t total = 0;
  bool failed = false;
  for (struct client *client = clients; client < clients + client_count; client++) {
    pthread_join(client->thread, NULL);
    close(client->socket);
    failed |= client->failed;
    for (int i = 0; i < BUCKET_COUNT; i++) {
      buckets[i] += client->buckets[i];
      total += client->buckets[i];
    }
  }
  printf("%llu requests, %.0f a second; p50 %.1f us, p99 %.1f us, max %.1f us\n",
         (unsigned long long)total, (double)total / (now() - started),
         microseconds_at(buckets, total, 0.5), microseconds_at(buckets, total, 0.99),
         microseconds_at(buckets, total, 1));
  if (failed) fputs("shop: a request failed\n", stderr);
  return !failed;
}
