#include "exporter/pprof/id_map.h"

#include <stdlib.h>

#include "base/memory.h"

static int compare_pairs(const void *left, const void *right) {
  uint64_t a = ((const struct xa_id_pair *)left)->theirs;
  uint64_t b = ((const struct xa_id_pair *)right)->theirs;
  return (a > b) - (a < b);
}

static bool strictly_ascends_from_zero(const struct xa_id_map *map) {
  uint64_t previous = 0;
  for (size_t i = 0; i < map->count; i++) {
    if (map->pairs[i].theirs <= previous) return false;
    previous = map->pairs[i].theirs;
  }
  return true;
}

bool xa_id_map_add(struct xa_id_map *map, uint64_t theirs, uint32_t ours) {
  if (!XA_RESERVE(map->pairs, map->capacity, map->count + 1)) return false;
  map->pairs[map->count++] = (struct xa_id_pair){theirs, ours};
  return true;
}

bool xa_id_map_seal(struct xa_id_map *map) {
  if (strictly_ascends_from_zero(map)) return true;
  qsort(map->pairs, map->count, sizeof *map->pairs, compare_pairs);
  return strictly_ascends_from_zero(map);
}

uint32_t xa_id_map_search(const struct xa_id_map *map, uint64_t theirs) {
  if (map->count == 0) return 0;
  struct xa_id_pair wanted = {.theirs = theirs};
  const struct xa_id_pair *pair =
      bsearch(&wanted, map->pairs, map->count, sizeof wanted, compare_pairs);
  return pair ? pair->ours : 0;
}

void xa_id_map_free(struct xa_id_map *map) {
  xa_free(map->pairs);
  *map = (struct xa_id_map){0};
}
