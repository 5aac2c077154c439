/* Translates a file's ids, which may be any 64-bit numbers in any order, into a profile's.
 * Start from {0}, add all, seal, then look up. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct xa_id_pair {
  uint64_t theirs;
  uint32_t ours;
};

struct xa_id_map {
  struct xa_id_pair *pairs;
  size_t count, capacity;
};

/* False if memory ran out. */
bool xa_id_map_add(struct xa_id_map *map, uint64_t theirs, uint32_t ours);

/* False if an id is 0 or repeats. */
bool xa_id_map_seal(struct xa_id_map *map);

uint32_t xa_id_map_search(const struct xa_id_map *map, uint64_t theirs);

/* 0 if there is no such id. Most files count from 1, and need no search. */
static inline uint32_t xa_id_map_find(const struct xa_id_map *map, uint64_t theirs) {
  uint64_t at = theirs - 1;
  if (at < map->count && map->pairs[at].theirs == theirs) return map->pairs[at].ours;
  return xa_id_map_search(map, theirs);
}

void xa_id_map_free(struct xa_id_map *map);
