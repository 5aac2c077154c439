/* The `xray_instr_map` section, in which the compiler lists a module's sleds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define XA_SLED_MAP_SECTION "xray_instr_map"

/* The values are the compiler's, and also Clang's XRayEntryType. */
enum xa_sled_kind {
  XA_SLED_ENTRY,
  XA_SLED_EXIT,
  XA_SLED_TAIL,
  XA_SLED_ENTRY_WITH_ARGUMENT,
  XA_SLED_CUSTOM_EVENT,
  XA_SLED_TYPED_EVENT,
};

/* A cursor over a map. Fill in the first four fields and zero the rest. */
struct xa_sled_map {
  const unsigned char *bytes;
  size_t size;
  uint64_t address; /* Where `bytes` lie, in the address space that the records should speak of. */
  size_t word_size; /* 4 or 8, by the module's ELF class. */

  size_t offset;
  uint64_t last_function;
  uint32_t function_count; /* So far. */
  uint32_t unknown_count;  /* Records passed over, of a version or kind that we do not know. */
};

struct xa_sled_record {
  uint64_t sled, function;
  uint32_t function_id; /* From 1, as `llvm-xray extract` numbers them. */
  enum xa_sled_kind kind;
  bool always_instrument;
};

/* False at the end. Any bytes are safe to read; the addresses in them are not to be trusted. */
bool xa_sled_map_next(struct xa_sled_map *map, struct xa_sled_record *record);
