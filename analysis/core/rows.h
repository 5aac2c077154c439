/* The analysis's memory: an arena that is freed whole, and hash tables of rows inside it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {0}. `failed` stays set once memory has run out, so that callers check once. */
struct xa_arena {
  struct xa_arena_block *blocks;
  size_t used;
  bool failed;
};

/* Zeroed, or NULL. */
void *xa_arena_array(struct xa_arena *arena, size_t count, size_t size);
#define XA_ARENA_NEW(arena, type, count) ((type *)xa_arena_array(arena, count, sizeof(type)))

void xa_arena_free(struct xa_arena *arena);

/* Rows by key. Start from {0}. A row never moves, and lasts as long as its arena. */
struct xa_rows {
  void **items; /* In the order of their arrival. */
  size_t count, capacity;
  struct xa_row_slot *slots;
  size_t slot_count;
};

struct xa_key {
  const void *bytes;
  size_t size;
};
#define XA_KEY(object) ((struct xa_key){&(object), sizeof(object)})

struct xa_key xa_text_key(const char *text);

void *xa_rows_find(const struct xa_rows *rows, struct xa_key key);

/* Finds the row or adds a zeroed one; NULL if memory ran out. */
void *xa_rows_get(struct xa_rows *rows, struct xa_arena *arena, struct xa_key key, size_t row_size);

/* The lasting copy of a row's key, aligned for any type. */
const void *xa_row_key(const void *row);

void xa_rows_free(struct xa_rows *rows);
