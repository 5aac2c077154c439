#include "examples/service/catalog.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 24, PAGE_BYTES = 64 * 1024, ETAG_BYTES = 2048 };

static char names[PRODUCT_COUNT][NAME_SIZE];

/* Grows to 48 MiB as products are viewed, and then stays there. */
static _Atomic(char *) page_cache[PRODUCT_COUNT];

void load_catalog(void) {
  static const char *const things[] = {"lamp", "chair", "kettle", "mirror", "blanket", "clock"};
  static const char *const colours[] = {"red", "green", "blue", "white"};
  for (unsigned i = 0; i < PRODUCT_COUNT; i++) {
    snprintf(names[i], NAME_SIZE, "%s %s %u", things[i % 6], colours[i / 6 % 4], i / 24);
  }
}

const char *product_name(unsigned product) {
  return names[product];
}

/* Called over a million times a second under load: too hot to time, so the agent counts it. */
static unsigned name_distance(const char *word, const char *name) {
  unsigned distance = 0;
  for (; *word && *name; word++, name++) distance += (unsigned)abs(*word - *name);
  return distance;
}

unsigned search_catalog(const char *word) {
  unsigned best = 0;
  unsigned best_distance = UINT_MAX;
  for (unsigned product = 0; product < PRODUCT_COUNT; product++) {
    unsigned distance = name_distance(word, names[product]);
    if (distance < best_distance) {
      best = product;
      best_distance = distance;
    }
  }
  return best;
}

static unsigned hash_block(unsigned hash, const char *block) {
  for (int i = 0; i < 16; i++) hash = (hash ^ (unsigned char)block[i]) * 16777619U;
  return hash;
}

static const char *cache_page(unsigned product) {
  char *page = malloc(PAGE_BYTES);
  if (!page) abort();
  memset(page, ' ', PAGE_BYTES);
  snprintf(page, PAGE_BYTES, "<h1>%s</h1>", names[product]);
  char *earlier = NULL;
  if (atomic_compare_exchange_strong(&page_cache[product], &earlier, page)) return page;
  free(page);
  return earlier;
}

unsigned page_etag(unsigned product) {
  const char *page = atomic_load(&page_cache[product]);
  if (!page) page = cache_page(product);
  unsigned hash = 2166136261U;
  for (int at = 0; at < ETAG_BYTES; at += 16) hash = hash_block(hash, page + at);
  return hash;
}
