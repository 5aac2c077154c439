#include "examples/service/orders.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "examples/service/catalog.h"

enum {
  RECEIPT_BYTES = 4096,
  ORDERS_PER_GIFT = 4,
  ORDERS_PER_JOURNAL = 500, /* Rare enough that even the p99 of /checkout misses it. */
  SYNC_NANOSECONDS = 20 * 1000 * 1000,
};

static atomic_ulong order_count;
static atomic_ulong journal_checksum;

/* The stall: one unlucky customer waits while the journal is synced. A sleep stands for fsync. */
static void rotate_journal(void) {
  struct timespec left = {.tv_nsec = SYNC_NANOSECONDS};
  while (nanosleep(&left, &left) != 0) continue;
  atomic_store(&journal_checksum, 0);
}

static void append_to_journal(unsigned long order, const char *receipt) {
  if (order % ORDERS_PER_JOURNAL == 0) rotate_journal();
  unsigned long sum = 0;
  for (; *receipt; receipt++) sum = sum * 31 + (unsigned char)*receipt;
  atomic_fetch_add(&journal_checksum, sum);
}

static char *print_receipt(unsigned long order, unsigned product) {
  char *receipt = malloc(RECEIPT_BYTES);
  if (!receipt) abort();
  snprintf(receipt, RECEIPT_BYTES, "order %lu: %s", order, product_name(product));
  return receipt;
}

unsigned long place_order(unsigned product) {
  unsigned long order = atomic_fetch_add(&order_count, 1) + 1;
  char *receipt = print_receipt(order, product);
  append_to_journal(order, receipt);
  /* The leak: a gift's receipt is not sent, and this early return forgets to free it. */
  if (order % ORDERS_PER_GIFT == 0) return order; /* NOLINT(clang-analyzer-unix.Malloc) */
  free(receipt);
  return order;
}
