#include "exporter/elf/sled_map.h"

#include <string.h>

/* A record is four words: two self-relative addresses, then three bytes and padding. */
enum { WORDS_PER_RECORD = 4, KIND = 0, ALWAYS_INSTRUMENT = 1, VERSION = 2 };
enum { SELF_RELATIVE_VERSION = 2 };

/* The section's alignment is 1, hence memcpy. */
static uint64_t address_at(const struct xa_sled_map *map, size_t offset) {
  uint64_t distance = 0;
  memcpy(&distance, map->bytes + offset, map->word_size);
  uint64_t address = map->address + offset + distance;
  return map->word_size == sizeof(uint32_t) ? (uint32_t)address : address;
}

bool xa_sled_map_next(struct xa_sled_map *map, struct xa_sled_record *record) {
  const size_t record_size = WORDS_PER_RECORD * map->word_size;
  while (map->size - map->offset >= record_size) {
    size_t at = map->offset;
    map->offset += record_size;

    const unsigned char *traits = map->bytes + at + 2 * map->word_size;
    uint64_t function = address_at(map, at + map->word_size);
    if (map->function_count == 0 || function != map->last_function) map->function_count++;
    map->last_function = function;
    if (traits[VERSION] != SELF_RELATIVE_VERSION || traits[KIND] > XA_SLED_TYPED_EVENT) {
      map->unknown_count++;
      continue;
    }
    *record = (struct xa_sled_record){
        .sled = address_at(map, at),
        .function = function,
        .function_id = map->function_count,
        .kind = traits[KIND],
        .always_instrument = traits[ALWAYS_INSTRUMENT] != 0,
    };
    return true;
  }
  return false;
}
