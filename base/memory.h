/* All memory of our own comes from here, so that one limit covers it. Tables, which fill as the
 * host runs, may take only half of the limit: the rest stays free for exporting them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* There is no limit until this is called. */
void xa_memory_set_limit(size_t bytes);
size_t xa_memory_limit(void);
size_t xa_memory_used(void);

/* Zeroed pages for a table; NULL at the limit or if the kernel refuses.
 * Context: any. No lock, no malloc, errno kept. */
void *xa_map(size_t size);
void xa_unmap(void *pages, size_t size);

/* Counts a table that its owner maps in some other way; false at the limit. Context: any. */
bool xa_memory_charge_table(size_t size);
void xa_memory_refund_table(size_t size);

/* Working memory; NULL at the limit or when there is none. xa_alloc() zeroes, xa_realloc() does
 * not, and leaves the block alone when it fails. Context: wherever malloc may be called. */
void *xa_alloc(size_t size);
void *xa_realloc(void *block, size_t size);
char *xa_strdup(const char *text);
void xa_free(void *block);

/* Makes the array that `items_address` points to hold `count` items, doubling as it grows. */
bool xa_reserve(void *items_address, size_t *capacity, size_t count, size_t item_size);
#define XA_RESERVE(items, capacity, count) \
  xa_reserve(&(items), &(capacity), (count), sizeof(__typeof__(*(items))))
