/* Any bytes, as the map of a 32-bit and of a 64-bit module. */
#include <stdlib.h>

#include "exporter/elf/sled_map.h"

static void read_all(const uint8_t *data, size_t size, size_t word_size) {
  struct xa_sled_map map = {
      .bytes = data, .size = size, .address = UINT32_MAX - 100, .word_size = word_size};
  size_t records = 0;
  uint32_t last_id = 1;
  for (struct xa_sled_record record; xa_sled_map_next(&map, &record); records++) {
    /* The ids index the functions that the count made room for. */
    if (record.function_id < last_id || record.function_id > map.function_count) abort();
    if (record.kind > XA_SLED_TYPED_EVENT) abort();
    if (word_size == sizeof(uint32_t) && (record.sled | record.function) > UINT32_MAX) abort();
    last_id = record.function_id;
  }
  if (records + map.unknown_count != size / (4 * word_size)) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  read_all(data, size, sizeof(uint32_t));
  read_all(data, size, sizeof(uint64_t));
  return 0;
}
